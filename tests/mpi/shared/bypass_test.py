"""Shared windows beside calls that we do not intercept, or a tool that must see them all."""
import re
import shutil

from preload import BOTH_DONE, SETUP, PreloadTest
from runner.declarations import Run
from runner.launch import Outcome, execute

from . import subject


class Bypass(PreloadTest):
    def run_with(self, neighbour: object, scenario: str, window: str = "none") -> Outcome:
        return execute([*SETUP.launcher(Run()), "env", f"LD_PRELOAD={SETUP.library}:{neighbour}",
                        "RMAGUARD_VERBOSE=1", "RMAGUARD_ENFORCE=1", *subject(scenario, window)],
                       self.folder)

    def with_extension(self, scenario: str) -> Outcome:
        # The library's name tells which back end it needs.
        linked = execute(["ldd", SETUP.programs / "banner"], self.folder).stdout
        name = re.findall(r"\blibmpi(?:ch|_abi)?\.so\.\d+", linked)[0]
        release = shutil.copy(SETUP.programs / "libextended_library.so", self.folder / f"{name}.1")
        outcome = self.run_with(release, scenario)
        self.assert_ends(outcome, 67, BOTH_DONE)
        self.assert_says(outcome, "^rmaguard: 0 errors, 0 warnings")
        self.assert_says(outcome, "not fully checked.*MPIX_Put_long", None)
        return outcome

    def test_a_call_that_one_rank_imports_leaves_the_window_to_the_library(self) -> None:
        outcome = self.with_extension("extension_imported_before")
        self.assert_says(outcome, "left to the library: .*does not intercept", None)

    def test_a_call_that_is_imported_inside_an_epoch_is_completed(self) -> None:
        self.with_extension("extension_imported_inside_an_epoch")

    def test_a_call_that_is_found_by_name_is_completed(self) -> None:
        self.with_extension("extension_found_by_name")

    def test_a_tool_behind_us_loses_no_call(self) -> None:
        outcome = self.run_with(SETUP.programs / "libcounting-tool.so", "puts_once", "shared")
        self.assert_ends(outcome, 0, BOTH_DONE)
        self.assertEqual(outcome.stdout.count("put=1 unlock=0 fence=2"), 2, outcome)
        self.assert_says(outcome, "left to the library: another PMPI tool", None)
