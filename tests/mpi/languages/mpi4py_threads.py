"""Python threads that overlap their locks. mpi4py opens the MPI library late, and privately."""
import threading
from array import array

from mpi4py import MPI

THREADS, ROUNDS = 3, 100

world = MPI.COMM_WORLD
window = MPI.Win.Allocate(16, 8, comm=world)
memoryview(window.tomemory())[:] = bytes(16)
world.Barrier()
all_inside = threading.Barrier(THREADS, timeout=30)


def add() -> None:
    for _ in range(ROUNDS):
        # expect: error thread-epoch-race repaired threads call=MPI_Win_lock_all anywhere
        window.Lock_all()
        window.Accumulate(array("q", [1]), 0)
        all_inside.wait()
        window.Unlock_all()


threads = [threading.Thread(target=add) for _ in range(THREADS)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()

world.Barrier()
total = array("q", [0])
window.Lock(0, MPI.LOCK_SHARED)
window.Get(total, 0)
window.Unlock(0)
window.Free()
assert total[0] == THREADS * ROUNDS * world.size, total
