"""The stencil example gives one checksum, however it is run."""
import struct

from preload import SETUP, PreloadTest
from runner.declarations import Run
from runner.launch import execute

from . import guarded

N, STEPS = 23, 40  # no number of ranks here divides N


def sequential_checksum() -> int:
    inside = range(1, N + 1)
    grid = {(row, column): float((7 * row + 3 * column) % 11)
            for row in inside for column in inside}
    for _ in range(STEPS):
        grid = {(row, column): (grid.get((row - 1, column), 0) + grid.get((row + 1, column), 0)
                                + grid.get((row, column - 1), 0)
                                + grid.get((row, column + 1), 0)) / 4 for row, column in grid}
    patterns = (int.from_bytes(struct.pack(">d", value), "big") for value in grid.values())
    return sum(patterns) % (1 << 64)


class Stencil(PreloadTest):
    def test_checksum_is_the_sequential_one(self) -> None:
        wanted = rf"\Astep \d+\nchecksum {sequential_checksum()}\n\Z"
        for mode, run in [("hybrid", Run(ranks=1)), ("hybrid", Run(ranks=6)),
                          ("hybrid", Run(ranks=4, hosts=2)),
                          ("hybrid", Run(ranks=6, hosts=2, round_robin=True)),
                          ("by-hand", Run(ranks=3)), ("by-hand", Run(ranks=4, hosts=2))]:
            with self.subTest(mode=mode, run=run):
                job = guarded(run, [SETUP.programs / "stencil", mode, str(N), str(STEPS)])
                outcome = execute(job, self.folder)
                self.assert_ends(outcome, 0)
                self.assertRegex(outcome.stdout, wanted)
                self.assert_says(outcome, "^rmaguard: 0 errors, 0 warnings")
