"""Which windows are served, and that the summary and the JSON say how many."""
import json

from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run
from runner.launch import Outcome, execute


class Served(PreloadTest):
    def launch_allocated(self, scenario: str, *before: str, run: Run = Run(),
                         **variables: str) -> Outcome:
        job = [*SETUP.launcher(run), "env", *(f"{key}={value}" for key, value in variables.items()),
               *SETUP.program(SUITE / "shared/allocated.c"), scenario, "none"]
        outcome = execute([*before, *job], self.folder)
        self.assert_ends(outcome, 0)
        return outcome

    def count(self, scenario: str, run: Run, *flags: str, **variables: str) -> int:
        self.launch_allocated(scenario, str(SETUP.command), "run", "--out", "out", *flags, "--",
                              run=run, **variables)
        report = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        count: int = json.loads(report.stdout)["served_windows"]
        return count

    def test_each_window_counts_once(self) -> None:
        scenario, run = "sibling_communicators_allocate_at_once", Run(ranks=4)
        self.assertEqual(self.count(scenario, run), 60)
        bare = self.launch_allocated(scenario, run=run, LD_PRELOAD=str(SETUP.library))
        self.assert_says(bare, "^rmaguard: 0 errors.* 60 windows served by rmaguard")

    def test_across_hosts_only_the_lone_ones_count(self) -> None:
        for level in "rules", "off":
            for scenario, count in (("allocates_once", 0),
                                    ("one_process_has_a_window_of_each_flavour", 6)):
                self.assertEqual(self.count(scenario, Run(hosts=2), "--checks", level), count)

    def test_none_without_the_fixup(self) -> None:
        self.assertEqual(self.count("allocates_once", Run()), 1)
        self.assertEqual(self.count("allocates_once", Run(), "--fixups", "locks,shared,library"), 0)

    def test_none_if_the_library_has_no_shared_windows(self) -> None:
        if not SETUP.is_one_of(["openmpi4"]):
            self.skipTest("only Open MPI 4 has the pt2pt component")
        self.assertEqual(self.count("allocates_once", Run(), OMPI_MCA_osc="pt2pt"), 0)
        self.assertEqual(self.count("allocates_once", Run(),
                                    OMPI_MCA_osc_sm_backing_directory="/nonexistent"), 0)
