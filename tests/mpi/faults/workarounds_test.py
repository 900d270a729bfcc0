"""Each workaround is noted once, and only on a library that needs it."""
import json
import re

from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run
from runner.launch import Command, Outcome, execute

MISPLACES = SETUP.is_one_of(["mpich4"])


class Workarounds(PreloadTest):
    def guarded(self, source: str, scenario: str, window: str, *flags: str) -> Outcome:
        return execute([SETUP.command, "run", "--out", "out", *flags, *SETUP.launcher(Run()),
                        *SETUP.program(SUITE / source), scenario, window], self.folder)

    def notes(self, source: str, scenario: str, window: str) -> list[str]:
        self.assert_ends(self.guarded(source, scenario, window, "--strict"), 0)
        report = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        return [each["message"] for each in json.loads(report.stdout)["findings"]
                if each["rule"] == "library-workaround"]

    def test_alignment(self) -> None:
        notes = self.notes("faults/alignment.c", "created_at_any_byte", "none")
        self.assertEqual(["base is not aligned" in each for each in notes], [True] * MISPLACES)

    def test_the_fault_is_there_without_the_fixup(self) -> None:
        for scenario in "created_at_any_byte", "allocated_in_any_size":
            job = self.guarded("faults/alignment.c", scenario, "none", "--fixups", "locks,shared")
            self.assertEqual("failed: " in job.stderr, MISPLACES, job)

    def test_gets_that_end_early(self) -> None:
        case = "faults/early_gets.c", "with_holes_on_either_side", "create"
        is_faulty = SETUP.is_one_of(["mpich4", "mvapich4"])
        self.assertEqual(sum("request of a get" in each for each in self.notes(*case)), is_faulty)
        job = self.guarded(*case, "--fixups", "locks,shared")
        # MVAPICH has the fault only between hosts.
        self.assertEqual("failed: " in job.stderr, SETUP.release == "mpich4", job)

    def test_the_fixup_needs_no_checks(self) -> None:
        job = self.guarded("faults/alignment.c", "every_operation", "none", "--checks", "off")
        self.assert_ends(job, 0)

    def test_polling_and_nothing_for_an_aligned_window(self) -> None:
        notes = self.notes("faults/polling.c", "with_sync", "create")
        self.assertEqual(["polls its own window" in each for each in notes],
                         [True] * (SETUP.family == "mpich"))

    def test_posts(self) -> None:
        notes = self.notes("faults/jobs/crasher.c", "posts_and_ends_well", "create")
        self.assertEqual(["counts posts" in each for each in notes],
                         [True] * (SETUP.family == "mpich" and SETUP.release != "mpich3"))

    def test_the_settings_for_refusals_cure_them(self) -> None:
        if not SETUP.is_one_of(["openmpi4"]):
            self.skipTest("only Open MPI 4 has both faults")
        for scenario, ranks in ("too_many_regions", 2), ("one_process_without_the_fixup", 1):
            job: Command = [
                SETUP.command, "run", "--fixups", "none", *SETUP.launcher(Run(ranks=ranks)),
                *SETUP.program(SUITE / "faults/refusals.c"), scenario, "none"]
            told = re.search(r" Set (\w+)=(\S+) on every rank", execute(job, self.folder).stderr)
            assert told
            self.assert_ends(execute(job, self.folder, {told[1]: told[2]}), 0)
