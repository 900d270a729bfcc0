"""Programs that start, end or are linked in unusual ways."""
import os
from pathlib import Path

from . import BOTH_DONE, SETUP, PreloadTest

PROGRAMS = Path(os.environ["MPI_TEST_PROGRAMS"])


class OddPrograms(PreloadTest):
    def test_a_thread_blocked_in_stdio_does_not_hold_up_the_exit(self) -> None:
        self.assert_ends(self.launch("ends_while_a_thread_reads"), 0, BOTH_DONE)
        job = self.launch("ends_while_a_thread_reads", RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 66, BOTH_DONE)

    def test_an_abort_with_status_zero_is_no_pass(self) -> None:
        self.skip_on("intel2021", "its launcher sometimes dies of SIGPIPE in an abort")
        self.assert_ends(self.launch("aborts_with_zero", RMAGUARD_ENFORCE=1), 67)
        self.assert_ends(self.launch("another_rank_aborts_with_zero", RMAGUARD_ENFORCE=1), 66)

    def test_mpi_started_by_a_constructor_is_checked(self) -> None:
        job = self.launch("started_by_a_library",
                          LD_PRELOAD=f"{SETUP.library}:{PROGRAMS / 'libearly-start.so'}")
        self.assert_says(job, r"^rmaguard: 1 error, 0 warnings on 2 ranks")
