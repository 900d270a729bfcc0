"""A temporary array ends before its put does."""
import numpy
from mpi4py import MPI

window = MPI.Win.Allocate(8000, 8, comm=MPI.COMM_WORLD)
peer = 1 - MPI.COMM_WORLD.rank
kept = numpy.ones(1000)
window.Fence()
window.Put(kept, peer)
window.Fence()
window.Put(kept * 2, peer)  # expect: error origin-buffer-modified hint="temporary array"
window.Fence()
window.Free()
