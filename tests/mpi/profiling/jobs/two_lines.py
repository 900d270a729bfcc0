"""A frequent put and a rare one, which both reach MPI from one place in mpi4py."""
import numpy
from mpi4py import MPI

WINDOW = MPI.Win.Allocate(4096, 8, comm=MPI.COMM_WORLD)
SMALL, LARGE = numpy.ones(1), numpy.ones(512)

WINDOW.Lock_all()
for _ in range(20000):
    WINDOW.Put(SMALL, MPI.COMM_WORLD.rank)  # site: frequent
    WINDOW.Flush_all()
WINDOW.Put(LARGE, MPI.COMM_WORLD.rank)  # site: rare
WINDOW.Unlock_all()
WINDOW.Free()
