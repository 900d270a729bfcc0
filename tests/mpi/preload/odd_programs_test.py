"""Programs that start, end or are linked in unusual ways."""
import os
import shutil
from pathlib import Path

from runner.declarations import Run
from runner.launch import execute

from . import BOTH_DONE, SETUP, PreloadTest, rank_command

PROGRAMS = Path(os.environ["MPI_TEST_PROGRAMS"])


class OddPrograms(PreloadTest):
    def test_a_thread_blocked_in_stdio_does_not_hold_up_the_exit(self) -> None:
        self.assert_ends(self.launch("ends_while_a_thread_reads"), 0, BOTH_DONE)
        job = self.launch("ends_while_a_thread_reads", RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 66, BOTH_DONE)

    def test_an_abort_with_status_zero_is_no_pass(self) -> None:
        self.assert_ends(self.launch("aborts_with_zero", RMAGUARD_ENFORCE=1), 67)
        self.assert_ends(self.launch("another_rank_aborts_with_zero", RMAGUARD_ENFORCE=1), 66)

    def test_mpi_started_by_a_constructor_is_checked(self) -> None:
        job = self.launch("started_by_a_library",
                          LD_PRELOAD=f"{SETUP.library}:{PROGRAMS / 'libearly-start.so'}")
        self.assert_says(job, r"^rmaguard: 1 error, 0 warnings on 2 ranks")

    def test_a_gpu_runtime_on_one_rank_leaves_shared_windows_to_the_library(self) -> None:
        scenario = "tells_who_serves_a_shared_window"
        self.assert_ends(self.launch(scenario), 0,
                         [f"rank {rank} is served by rmaguard" for rank in range(2)])
        runtime = shutil.copy(PROGRAMS.parent / "libstand-in.so", self.folder / "libcuda.so.1")
        job = [*SETUP.launcher(Run(ranks=1)), *rank_command(scenario), ":", "-n", "1",
               *rank_command(scenario, LD_PRELOAD=f"{SETUP.library}:{runtime}")]
        self.assert_ends(execute(job, self.folder), 0,
                         [f"rank {rank} is served by the library" for rank in range(2)])
