"""An error that tells of another rank's death is not blamed on the library."""
from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run
from runner.launch import execute

MPI_ERR_COUNT = 2
PROC_FAILED = 75 if SETUP.family == "openmpi" else 101


class DeadRank(PreloadTest):
    def is_blamed(self, error: int) -> bool:
        outcome = execute([SETUP.command, "run", "--verbose", *SETUP.launcher(Run()),
                           *SETUP.program(SUITE / "faults/polling.c"), "with_sync", "create"],
                          self.folder, {"UNLOCK_ERROR": str(error),
                                        "LD_PRELOAD": f"{SETUP.programs}/libfailing-unlock.so"})
        self.assert_ends(outcome, 0)
        return "[library-refused]" in outcome.stderr

    def test_only_other_errors_are_refusals(self) -> None:
        if SETUP.is_one_of(["openmpi4", "abi"]):
            self.skipTest("it has no error class for a dead rank")
        self.assertTrue(self.is_blamed(MPI_ERR_COUNT))
        self.assertFalse(self.is_blamed(PROC_FAILED))
