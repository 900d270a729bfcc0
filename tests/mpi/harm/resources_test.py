"""The program's descriptors, signals, limits and stack stay its own."""
import json

from preload import BOTH_DONE, SETUP, SUMMARY, PreloadTest
from runner.declarations import Run, SUITE
from runner.launch import Command, Outcome, execute

USER = SUITE / "harm/resources/user.c"
FINDING = r"^rmaguard: error.*out-of-bounds"
# Python ignores SIGPIPE, and the scenario undoes that.
WITHOUT_READER = ["/usr/bin/python3", "-c", "import os, sys; read, write = os.pipe(); "
                  "os.dup2(write, 2); os.execvp(sys.argv[1], sys.argv[1:])"]


class UserTest(PreloadTest):
    def bare(self, scenario: str, window: str = "allocate", before: Command = (),
             **variables: object) -> Outcome:
        settings = [f"RMAGUARD_{name.upper()}={value}" for name, value in variables.items()]
        return execute([*SETUP.launcher(Run()), *before, "env", f"LD_PRELOAD={SETUP.library}",
                        *settings, *SETUP.program(USER), scenario, window], self.folder)

    def under_run(self, scenario: str, *flags: str) -> Outcome:
        return execute([SETUP.command, "run", "--enforce", *flags, "--", *SETUP.launcher(Run()),
                        *SETUP.program(USER), scenario, "allocate"], self.folder)


class Start(UserTest):
    def test_mpi_starts_and_ends_on_a_small_stack(self) -> None:
        """Also on MPICH, whose scenarios otherwise get room for its collective calls."""
        self.skip_on("mpich5,mvapich4,intel2021", "its own start needs more")
        for level in "rules", "races":
            job = self.bare("only_starts", "none", ["env", "TEST_STACK_KIB=32"], checks=level)
            self.assert_ends(job, 0)
            self.assert_says(job, SUMMARY)


class Descriptors(UserTest):
    def assert_data_is_untouched(self) -> None:
        self.assertEqual((self.folder / "data").read_text(), "")

    def test_findings_and_the_summary_go_to_the_original_stderr(self) -> None:
        for scenario in "reuses_stderr", "reuses_stderr_before_init":
            job = self.bare(scenario)
            self.assert_data_is_untouched()
            self.assert_ends(job, 0)
            self.assert_says(job, FINDING)
            self.assert_says(job, SUMMARY)

    def test_so_does_a_crash(self) -> None:
        job = self.bare("reuses_stderr_and_crashes", "none")
        self.assert_data_is_untouched()
        self.assert_says(job, "^rmaguard: crash: .* SIGFPE", None)

    def test_no_number_is_trusted(self) -> None:
        self.skip_on("mpich5,mvapich4", "it keeps its socket to the launcher after MPI_Finalize")
        self.bare("reuses_every_descriptor", out="out")
        self.assert_data_is_untouched()
        report = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        self.assertEqual(len(json.loads(report.stdout)["findings"]), 2, report)

    def test_the_journal_is_opened_again(self) -> None:
        job = self.bare("reuses_the_journals_descriptor", out="out")
        self.assert_data_is_untouched()
        self.assert_ends(job, 0)
        report = execute([SETUP.command, "report", "out"], self.folder)
        self.assertIn("out-of-bounds", report.stdout)
        self.assertNotIn("Incomplete", report.stdout)

    def test_a_broken_pipe_raises_no_signal(self) -> None:
        self.assert_ends(self.bare("has_no_reader_of_stderr", before=WITHOUT_READER), 0, BOTH_DONE)

    def test_a_journal_that_cannot_grow_is_no_signal_and_no_pass(self) -> None:
        job = self.bare("may_not_grow_a_file", out="out")
        self.assert_ends(job, 0, BOTH_DONE)
        self.assert_says(job, "cannot write .*: File too large", 2)
        self.assert_ends(self.under_run("may_not_grow_a_file"), 67, BOTH_DONE)


class Notes(UserTest):
    def test_debug_information_is_read_only_for_one_that_is_seen(self) -> None:
        self.skip_on("mpich4,mpich5,mvapich4", "it aborts if a window is never freed")
        for job, verb in [(self.bare("draws_a_note"), "was not read"),
                          (self.under_run("draws_a_note"), "was not read"),
                          (self.bare("draws_a_note", verbose=1), "was read"),
                          (self.under_run("draws_a_note", "--out", "out"), "was read")]:
            self.assert_ends(job, 0, [f"rank {rank} {verb}" for rank in (0, 1)])
            self.assert_says(job, r"\b\d notes?\b|^rmaguard: note", None)


class Signals(UserTest):
    def test_off_installs_no_handler(self) -> None:
        for signals, count in ("on", 5), ("off", 0):
            job = self.bare("counts_our_handlers", signals=signals, checks="races")
            self.assert_ends(job, 0, [f"rank {rank} has {count}" for rank in (0, 1)])

    def test_off_reads_nothing_that_would_fault(self) -> None:
        self.assert_ends(self.bare("protects_its_window", "none", signals="off", checks="races"), 0)

    def test_a_crash_is_reported_from_a_small_stack(self) -> None:
        job = self.bare("crashes", before=SETUP.stack_limit(Run(stack=32)))
        self.assert_says(job, "^rmaguard: crash: .* SIGFPE outside the MPI library, in resources-",
                         None)
