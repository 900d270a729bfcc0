"""The ranks' own exit status under RMAGUARD_ENFORCE and RMAGUARD_HALT."""
from . import BOTH_DONE, SETUP, PreloadTest


class Enforce(PreloadTest):
    def test_legal_job_passes(self) -> None:
        self.assert_ends(self.launch("legal", RMAGUARD_ENFORCE=1), 0, BOTH_DONE)

    def test_a_threaded_program_s_fatal_error_gets_the_enforced_status(self) -> None:
        job = self.launch("threaded_put_on_no_window", RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 66)
        self.assertNotIn("Assertion failed", job.stderr)

    def test_warning_passes(self) -> None:
        job = self.launch("warning", RMAGUARD_ENFORCE=1, RMAGUARD_HALT=1)
        self.assert_ends(job, 0)
        self.assert_says(job, r"^rmaguard: 0 errors, 1 warning on 2 ranks")

    def test_jobs_own_failure_is_kept(self) -> None:
        self.assert_ends(self.launch("fails_by_itself", RMAGUARD_ENFORCE=1), 5)

    def test_error_fails_the_job_once_its_output_is_complete(self) -> None:
        self.assert_ends(self.launch("output_after_finalize", RMAGUARD_ENFORCE=1), 66, BOTH_DONE)

    def test_repaired_error_is_still_an_error(self) -> None:
        self.assert_ends(self.launch("overlapping_threads", RMAGUARD_ENFORCE="Yes"), 66, BOTH_DONE)

    def test_error_outranks_the_librarys_abort(self) -> None:
        self.skip_on("openmpi5", "it accepts a put outside an epoch")
        job = self.launch("library_aborts", RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 66, ["rank 0 goes on to fail"])

    def test_error_outranks_the_programs_abort(self) -> None:
        self.assert_ends(self.launch("program_aborts_after_an_error", RMAGUARD_ENFORCE=1), 66)

    def test_error_outranks_a_crash(self) -> None:
        job = self.launch("another_rank_crashes_after_an_error", RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 66)
        self.assert_says(job, r"^rmaguard: crash: rank \d got SIGSEGV")

    def test_crash_with_no_error_is_the_jobs_own(self) -> None:
        statuses = (255,) if SETUP.release == "intel2021" else (11, 139)
        self.assertIn(self.launch("crash", RMAGUARD_ENFORCE=1).status, statuses)

    def test_error_outranks_an_abort_on_a_communicator(self) -> None:
        self.assert_ends(self.launch("null_window", RMAGUARD_ENFORCE=1), 66)

    def test_a_communicator_keeps_its_fatal_handler(self) -> None:
        self.skip_on("intel2021", "it crashes on an alignment that is no power of two")
        job = self.launch("makes_windows_after_an_error", RMAGUARD_ENFORCE=1, RMAGUARD_STRICT=1)
        self.assert_ends(job, 66, BOTH_DONE)
        self.assert_says(job, r"\[info-alignment\]")

    def test_early_success_is_no_pass(self) -> None:
        self.assert_ends(self.launch("returns_early", RMAGUARD_ENFORCE=1), 67)

    def test_chosen_status(self) -> None:
        job = self.launch("repeated_error", RMAGUARD_ENFORCE=1, RMAGUARD_ERROR_EXITCODE=9)
        self.assert_ends(job, 9)

    def test_halt_ends_the_job_at_the_first_error(self) -> None:
        job = self.launch("output_after_finalize", RMAGUARD_HALT=1)
        self.assert_ends(job, 66, [])
        self.assert_says(job, r"^rmaguard: error: .*\[flush-outside-passive\]")
