"""Mistakes behind a Python helper, for python_test.py. Also a file of tests for pytest."""
import sys

import mpi4py
import numpy

mpi4py.rc.thread_level = "single"  # Open MPI 4 has no windows over TCP for threads.
from mpi4py import MPI  # noqa: E402

WORLD = MPI.COMM_WORLD
WINDOW = MPI.Win.Allocate(512, 8, comm=WORLD)
CELLS = numpy.frombuffer(WINDOW.tomemory(), "f8")
ONES = numpy.ones(8)


def put(cell):
    WINDOW.Put(ONES, 0, target=cell)  # site: put


def race():
    WINDOW.Fence()
    put(0)  # site: race
    WINDOW.Fence()


def test_first():
    race()


def test_second():
    race()


def two_races():
    WINDOW.Fence()
    put(0)  # site: first
    put(8)  # site: second
    WINDOW.Fence()


class Table:
    def put(self):
        put(0)  # site: in_method
        put(8)  # site: later_in_method


def races_in_a_namesake():
    WINDOW.Fence()
    Table().put()
    WINDOW.Fence()


def races_after_many_lines():
    sys.addaudithook(lambda event, _: event == "sys.settrace" and print("set again"))
    exec("x = 0\n" * 20000)
    two_races()  # site: after


def load_in_numpy():
    WINDOW.Fence()
    if WORLD.rank == 1:
        put(0)
    else:
        print("rank 0 has", CELLS.sum() >= 0)  # site: sum
    WINDOW.Fence()


if __name__ == "__main__":
    globals()[sys.argv[1]]()  # site: main
    WINDOW.Free()
