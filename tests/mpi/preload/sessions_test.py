"""What a session does is not checked, and the user is told so."""
from . import BOTH_DONE, StartupTest

UNCHECKED = r"starts MPI with MPI_Session_init"
INIT_CRASHES = "it fails if MPI_Init follows MPI_Session_init"


class Sessions(StartupTest):
    def setUp(self) -> None:
        super().setUp()
        self.skip_on("mpich3,openmpi4", "the library has no sessions")

    def test_a_window(self) -> None:
        for job in self.enforced("session_with_a_window"):
            self.assert_ends(job, 67)
            self.assert_says(job, UNCHECKED)
        self.assert_ends(self.preloaded("session_with_a_window"), 0, BOTH_DONE)

    def test_no_window(self) -> None:
        for job in self.enforced("session_without_a_window"):
            self.assert_ends(job, 67)
            self.assert_says(job, UNCHECKED)

    def test_another_job_of_the_run_does_not_hide_it(self) -> None:
        self.skip_on("mvapich4,intel2021", INIT_CRASHES)
        script = "; ".join(self.shell_line(scenario) for scenario in
                           ("session_without_exit_handlers", "session_then_window_of_the_world"))
        job = self.under_run(["sh", "-ec", script])
        self.assert_ends(job, 67, BOTH_DONE)
        self.assert_says(job, UNCHECKED)

    def test_the_world_is_checked_beside_a_session(self) -> None:
        self.skip_on("mvapich4,intel2021", INIT_CRASHES)
        for scenario, status, errors in (("session_then_window_of_the_world", 0, "0 errors"),
                                         ("session_then_error_in_the_world", 66, "1 error")):
            for job in self.enforced(scenario):
                self.assert_ends(job, status)
                self.assert_says(job, rf"^rmaguard: {errors}, 0 warnings on 2 ranks\. Checked")

    def test_a_later_init_does_not_hide_a_window(self) -> None:
        self.skip_on("mvapich4,intel2021", INIT_CRASHES)
        for job in self.enforced("window_of_a_session_then_init"):
            self.assert_ends(job, 67)
            self.assert_says(job, r"^rmaguard: 0 errors.*Incomplete: ")

    def test_a_window_may_outlive_finalize(self) -> None:
        job = self.under_run(self.job("window_of_a_session_outlives_finalize"))
        self.assert_ends(job, 67, BOTH_DONE)
        self.assert_says(job, "may come from MPI_Session_init")
        self.assert_says(job, "^rmaguard: 0 errors, 0 warnings")
