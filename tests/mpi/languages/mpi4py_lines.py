"""Findings at the Python line, though all calls of one kind enter through one address."""
import contextlib
import gc
import threading
import weakref
from array import array

from mpi4py import MPI

window = MPI.Win.Allocate(8, 8, comm=MPI.COMM_WORLD)  # site: created
cell = array("q", [0])


def put_twice() -> None:
    with contextlib.suppress(MPI.Exception):
        window.Put(cell, 0)  # expect: error op-outside-epoch window=created count=6
    with contextlib.suppress(MPI.Exception):
        window.Put(cell, 0)  # expect: error op-outside-epoch window=created count=6


def lock_again() -> None:
    window.Lock_all()  # site: first
    with contextlib.suppress(MPI.Exception):
        window.Lock_all()  # expect: error lock-duplicate also=first
    window.Unlock_all()


def flush() -> None:
    with contextlib.suppress(MPI.Exception):
        window.Flush(0)  # expect: error flush-outside-passive


def ask_with_the_gil_held() -> None:
    with contextlib.suppress(MPI.Exception):
        MPI.WIN_NULL.Get_attr(MPI.WIN_SIZE)  # expect: error win-invalid


def use_a_local() -> "weakref.ref[array[int]]":
    local = array("q", [0])
    window.Lock(0)
    window.Get(local, 0)
    window.Unlock(0)
    return weakref.ref(local)


for _ in range(3):
    put_twice()
lock_again()
ask_with_the_gil_held()
thread = threading.Thread(target=flush)
thread.start()
thread.join()

assert use_a_local()() is None, "a frame was kept alive"
assert gc.isenabled()
gc.disable()
use_a_local()
assert not gc.isenabled()
window.Free()
