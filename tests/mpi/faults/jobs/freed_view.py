"""Reads the memory of a window after freeing that."""
from mpi4py import MPI


def view_of_freed_window():
    win = MPI.Win.Allocate_shared(1 << 20, comm=MPI.COMM_WORLD)
    view = memoryview(win.Shared_query(0)[0])
    win.Free()  # site: free
    return view


def first_byte(view):
    return view[0]  # site: load


first_byte(view_of_freed_window())  # site: caller
