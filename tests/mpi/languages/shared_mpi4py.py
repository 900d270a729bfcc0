"""A shared window from Python, where a refusal becomes an exception."""
# run: ranks=2
# run: ranks=4 hosts=2
# expect: note shared-not-shareable repaired across-hosts anywhere
# expect: error out-of-bounds call=MPI_Put anywhere
import unittest
from array import array

import mpi4py

mpi4py.rc.thread_level = "single"  # Open MPI 4 cannot serve threads' windows over TCP
from mpi4py import MPI  # noqa: E402

CELLS = 4

check = unittest.TestCase()
world = MPI.COMM_WORLD
opposite, neighbour = world.size - 1 - world.rank, world.rank ^ 1
window = MPI.Win.Allocate_shared(8 * CELLS, 8, comm=world)
check.assertEqual(window.flavor, MPI.WIN_FLAVOR_SHARED)
own = memoryview(window.tomemory()).cast("q")
own[:] = array("q", [0] * CELLS)

window.Fence()
window.Put(array("q", [world.rank + 1]), opposite, 1)
window.Accumulate(array("q", [1]), 0, 2)
window.Fence(MPI.MODE_NOSUCCEED)
check.assertEqual(list(own), [0, opposite + 1, world.size if world.rank == 0 else 0, 0])
world.Barrier()

window.Lock_all()
memory, unit = window.Shared_query(neighbour)
check.assertEqual((len(memory), unit), (8 * CELLS, 8))
check.assertEqual(memoryview(memory).cast("q")[1], world.size - neighbour)
got = array("q", [0])
window.Rget(got, opposite, 1).Wait()
check.assertEqual(got[0], world.rank + 1)
with check.assertRaises(MPI.Exception) as refusal:
    window.Put(got, neighbour, CELLS)
check.assertEqual(refusal.exception.Get_error_class(), MPI.ERR_RMA_RANGE)
window.Unlock_all()
window.Free()
