"""Each rank's Python line in a deadlock, also one that the reporting rank never ran."""
# run: deadlock
# expect: error deadlock anywhere
from mpi4py import MPI

world = MPI.COMM_WORLD
window = MPI.Win.Allocate(8, 8, comm=world)
if world.rank == 0:
    window.Fence()  # stuck: wait 0
else:
    world.Recv(bytearray(1), 0)  # stuck: wait 1
