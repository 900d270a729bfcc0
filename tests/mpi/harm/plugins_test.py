"""The program's libraries and plug-ins are not confused with ours, or with each other."""
import json
import shutil
from typing import Any

from preload import SETUP, PreloadTest
from runner.declarations import Run, SUITE, site_in
from runner.launch import Outcome, execute

HOST = SUITE / "harm/resources/host.c"
PLUGIN = SUITE / "harm/resources/plugin.c"


class Libraries(PreloadTest):
    def test_no_soname_is_taken_and_no_symbol_is_borrowed(self) -> None:
        self.skip_on("address,thread", "the sanitizer's runtime loads libgcc_s")
        native, job = (execute([*SETUP.launcher(Run()), "env", *preload, *SETUP.program(HOST),
                                "lists_taken_sonames"], self.folder)
                       for preload in (["LD_PRELOAD="], [f"LD_PRELOAD={SETUP.library}"]))
        self.assertIn("is free", native.stdout, native)
        self.assert_ends(job, 0, sorted(native.stdout.splitlines()))
        self.assert_says(job, rf"MPI_Put on rank \d, in put_out_of_bounds at \S*"
                              rf"{site_in(HOST, 'put')}$")
        self.assert_says(job, r"#\d in main at ", None)


class Plugins(PreloadTest):
    def run_both(self, *flags: str) -> tuple[Outcome, list[dict[str, Any]]]:
        for name in "old.so", "new.so":
            shutil.copy(SETUP.programs / "libresources-plugin.so", self.folder / name)
        job = execute([SETUP.command, "run", "--enforce", "--out", "out", *flags, "--",
                       *SETUP.launcher(Run()), *SETUP.program(HOST), "runs_plugins_in_turn",
                       "none"], self.folder)
        if "the same address" not in job.stdout and job.status == 66:
            self.skipTest("the second plug-in landed elsewhere")
        report = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        return job, json.loads(report.stdout)["findings"]

    def test_each_has_its_own_findings_and_names(self) -> None:
        _, findings = self.run_both()
        self.assertEqual(sorted([site["module"] for site in each["sites"]] for each in findings),
                         [["new.so", "old.so"], ["old.so", "old.so"]])
        self.assertEqual({each["sites"][0]["line"] for each in findings},
                         {site_in(PLUGIN, "overrun").line})

    def test_a_suppression_is_not_inherited(self) -> None:
        (self.folder / "accepted").write_text("out-of-bounds library=old.so\n")
        job, _ = self.run_both("--suppressions", "accepted")
        self.assert_ends(job, 66)
        self.assert_says(job, "1 error, .*1 suppressed")
