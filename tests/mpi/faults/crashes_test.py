"""What is said of a fatal signal, and that the process then ends as it would have."""
import json
import re
from typing import Any

from preload import SETUP, PreloadTest
from runner.declarations import Run, SUITE, site_in
from runner.launch import Command, Outcome, execute

CRASHER = SUITE / "faults/jobs/crasher.c"
DOCTOR = "rmaguard doctor"
Json = dict[str, Any]
# MPICH 5's launcher may leave the other ranks running, unless it first sees its socket close.
TELL_STATUS = """"$@"; s=$?; echo "status $s"
if ((s && PMI_FD)); then sleep 0.2; exec {PMI_FD}>&-; sleep 1; fi; exit $s"""


def line(label: str) -> int:
    return site_in(CRASHER, label).line


class Crashes(PreloadTest):
    def bare(self, scenario: str, window: str = "allocate", preload: bool = True) -> Outcome:
        """Each rank's status is printed, since launchers differ in theirs."""
        return execute([*SETUP.launcher(Run()), "bash", "-c", TELL_STATUS, "bash", "env",
                        f"LD_PRELOAD={SETUP.library if preload else ''}",
                        *SETUP.program(CRASHER), scenario, window], self.folder)

    def crashes(self, scenario: str, window: str = "allocate") -> tuple[Outcome, list[Json]]:
        job = execute([SETUP.command, "run", "--enforce", "--out", "out", *SETUP.launcher(Run()),
                       *SETUP.program(CRASHER), scenario, window], self.folder)
        report = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        return job, json.loads(report.stdout)["crashes"]

    def test_in_the_program(self) -> None:
        job, [crash] = self.crashes("in_the_program")
        self.assertNotIn(job.status, (0, 66, 67), job)
        self.assertEqual([crash[key] for key in ("ranks", "signal", "address", "in", "component",
                                                 "call", "rules", "fatal")],
                         [[1], "SIGSEGV", "0x10", "program", "jobs-crasher", None, "kept", True])
        signal, epoch, *recent = crash["sites"]
        self.assertEqual((signal["role"], signal["line"]), ("signal", line("store")))
        self.assertEqual((epoch["role"], epoch["line"]), ("epoch", line("lock")))
        self.assertEqual(epoch["detail"], 'with rank 0, on window "halo"')
        self.assertEqual([each["call"] for each in recent],
                         ["MPI_Win_allocate", "MPI_Win_lock", "MPI_Put", "MPI_Win_flush"])
        self.assertEqual(recent[2]["line"], line("put"))
        self.assert_says(job, rf"^  signal on rank 1, in store_nowhere at \S+:{line('store')}$")
        self.assert_says(job, "Incomplete: .*after SIGSEGV in jobs-crasher")
        self.assertNotIn(DOCTOR, job.stderr)

    def test_in_the_library_its_handler_still_runs(self) -> None:
        native, job = self.bare("in_the_library", preload=False), self.bare("in_the_library")
        self.assert_says(job, r"^rmaguard: crash: rank 1 got SIGSEGV at address 0x10 inside the "
                              r"MPI library, in lib\S+, during MPI_Pack$")
        self.assert_says(job, r"^  open epoch of MPI_Win_post on rank 1, at jobs-crasher\+0x")
        self.assert_says(job, DOCTOR)
        for words in "status 139", "Caught signal 11", "Process received signal":
            self.assertEqual(words in job.stdout + job.stderr,
                             words in native.stdout + native.stderr, (job, native))

    def test_a_broken_rule_comes_before_the_library(self) -> None:
        job, [crash] = self.crashes("in_the_library_after_a_warning")
        self.assertEqual((crash["in"], crash["rules"]), ("library", "broken"))
        self.assertNotIn(DOCTOR, job.stderr)

    def test_one_report_for_one_place(self) -> None:
        self.assert_says(self.bare("on_every_rank"), "^rmaguard: crash: ")

    def test_abort(self) -> None:
        job = self.bare("aborts")
        self.assert_says(job, "^rmaguard: crash: rank 1 got SIGABRT outside the MPI library")
        self.assertIn("status 134", job.stdout)

    def test_it_needs_no_heap(self) -> None:
        if SETUP.is_one_of(["address"]):
            self.skipTest("the sanitizer stops the program before it corrupts its heap")
        _, [crash] = self.crashes("with_a_corrupt_heap")
        self.assertEqual((crash["in"], crash["sites"][-1]["call"]), ("program", "MPI_Win_allocate"))

    def test_it_needs_little_stack_and_the_programs_handler_runs(self) -> None:
        job = self.bare("overflows_into_its_own_handler", "none")
        self.assert_says(job, "^rmaguard: info: rank 1 got SIGSEGV .* own handler has it next")
        self.assertIn("status 42", job.stdout)

    def test_a_handler_that_gives_up(self) -> None:
        job = self.bare("has_a_handler_that_gives_up", "none")
        self.assert_says(job, "^rmaguard: crash: rank 1 got SIGSEGV at address")
        self.assertIn("status 139", job.stdout)

    def test_a_fault_on_purpose_is_no_crash(self) -> None:
        job = self.bare("faults_on_purpose", "none")
        self.assert_ends(job, 0)
        self.assertNotIn("SIGSEGV", job.stderr)

    def test_nor_is_one_that_the_program_recovers_from(self) -> None:
        job, crashes = self.crashes("recovers", "none")
        self.assertEqual((job.status, crashes), (0, []), job)
        self.assertNotIn("SIGSEGV", job.stderr)

    def test_a_handler_of_ours_can_be_called_as_signal_returned_it(self) -> None:
        job, crashes = self.crashes("chains_to_what_signal_returned", "none")
        self.assertEqual((job.status, crashes), (0, []), job)

    def test_an_address_in_a_freed_window(self) -> None:
        for window in "allocate", "shared":
            _, [crash] = self.crashes("in_a_freed_window", window)
            self.assertIn("the memory of a window that was freed", crash["message"])
            places = {each["role"]: each for each in crash["sites"]}
            self.assertEqual(places["freed"]["line"], line("free"))
            self.assertEqual(places["window"]["function"], "open_window")

    def test_an_address_past_a_live_window(self) -> None:
        _, [crash] = self.crashes("past_a_live_window", "none")
        self.assertIn("16 bytes past the memory of a live window", crash["message"])
        self.assertEqual([each["line"] for each in crash["sites"] if each["role"] == "window"],
                         [line("create")])

    def test_python_has_its_lines(self) -> None:
        script = SUITE / "faults/jobs/freed_view.py"
        job = execute([SETUP.command, "run", *SETUP.launcher(Run()), *SETUP.program(script)],
                      self.folder)
        for label, words in (("load", "Python on rank ., in first_byte"),
                             ("caller", "#1 in <module>"),
                             ("free", "window freed by MPI_Win_free on rank .*")):
            self.assert_says(job, rf"{words} at \S*{site_in(script, label)}$", None)

    def test_a_known_fault_is_named_and_its_setting_cures_it(self) -> None:
        if not SETUP.is_one_of(["openmpi4"]):
            self.skipTest("only Open MPI 4 has the fault")
        job: Command = [SETUP.command, "run", "--fixups", "none", *SETUP.launcher(Run()),
                        *SETUP.program(CRASHER), "swaps_8_bytes", "allocate"]
        told = re.search(r"known fault compare-and-swap-crash: .* Set (\w+)=(\w+) on every rank",
                         execute(job, self.folder).stderr)
        assert told
        self.assert_ends(execute(job, self.folder, {told[1]: told[2]}), 0)
