"""Shared windows beside calls that we do not intercept, or a tool that must see them all."""
import re
import shutil

from preload import BOTH_DONE, SETUP, PreloadTest
from runner.declarations import Run
from runner.launch import Outcome, execute

from . import subject


class Bypass(PreloadTest):
    def run_with(self, neighbour: object, scenario: str, window: str = "none",
                 run: Run = Run()) -> Outcome:
        return execute([*SETUP.launcher(run), "env", f"LD_PRELOAD={SETUP.library}:{neighbour}",
                        "RMAGUARD_VERBOSE=1", "RMAGUARD_ENFORCE=1", *subject(scenario, window)],
                       self.folder)

    def extended_library(self) -> object:
        # The library's name tells which back end it needs.
        linked = execute(["ldd", SETUP.programs / "banner"], self.folder).stdout
        name = re.findall(r"\blibmpi(?:ch|_abi)?\.so\.\d+", linked)[0]
        return shutil.copy(SETUP.programs / "libextended_library.so", self.folder / f"{name}.1")

    def with_extension(self, scenario: str, run: Run = Run()) -> Outcome:
        outcome = self.run_with(self.extended_library(), scenario, run=run)
        self.assert_ends(outcome, 67, [f"rank {rank} is done" for rank in range(run.ranks)])
        self.assert_says(outcome, "^rmaguard: 0 errors, 0 warnings")
        self.assert_says(outcome, "not fully checked.*MPIX_Put_long", None)
        return outcome

    def test_a_call_that_one_rank_imports_leaves_the_window_to_the_library(self) -> None:
        outcome = self.with_extension("extension_imported_before")
        self.assert_says(outcome, "left to the library: .*does not intercept", None)

    def test_a_call_that_is_imported_inside_an_epoch_is_completed(self) -> None:
        self.with_extension("extension_imported_inside_an_epoch")
        self.with_extension("extension_imported_after_an_allocation")

    def test_a_call_that_is_found_by_name_is_completed(self) -> None:
        self.with_extension("extension_found_by_name")

    def test_a_call_that_is_imported_late_finds_its_place_across_hosts(self) -> None:
        self.with_extension("extension_imported_across_hosts", Run(ranks=4, hosts=2))

    def test_no_window_is_served_whose_displacements_such_a_call_would_miss(self) -> None:
        outcome = self.run_with(self.extended_library(), "extension_beside_odd_bases",
                                run=Run(ranks=4, hosts=2))
        if "would misplace its data" in outcome.stderr:
            self.assertEqual((SETUP.family, outcome.status), ("mpich", 66), outcome)
        else:
            self.assert_ends(outcome, 67, [f"rank {rank} is done" for rank in range(4)])

    def test_a_tool_behind_us_loses_no_call(self) -> None:
        for window in "shared", "allocate":
            outcome = self.run_with(SETUP.programs / "libcounting-tool.so", "puts_once", window)
            self.assert_ends(outcome, 0, BOTH_DONE)
            self.assertEqual(outcome.stdout.count("put=1 unlock=0 fence=2"), 2, outcome)
            self.assert_says(outcome, "left to the library: another PMPI tool", None)
            self.assert_says(outcome, "served by rmaguard", 0)
