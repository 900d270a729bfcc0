"""Tests of whom a finding blames, and of how it is reported."""
import json
from pathlib import Path
from typing import Any

from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run, site_in
from runner.launch import Command, Outcome, execute

CALLERS = SUITE / "blame/jobs/callers.c"


class BlameTest(PreloadTest):
    source = CALLERS

    def job(self, scenario: str, hosts: int = 1) -> Command:
        return [*SETUP.launcher(Run(hosts=hosts)), *SETUP.program(self.source),
                scenario, "allocate"]

    def run_job(self, job: Command, *flags: str, **variables: str) -> Outcome:
        return execute([SETUP.command, "run", "--out", "out", *flags, "--", *job],
                       self.folder, variables)

    def report(self, *flags: str | Path) -> str:
        outcome = execute([SETUP.command, "report", *flags, "out"], self.folder)
        self.assert_ends(outcome, 0)
        return outcome.stdout

    def errors(self, *flags: str) -> list[Any]:
        findings = json.loads(self.report("--format", "json", *flags))["findings"]
        return [each for each in findings if each["severity"] == "error"]

    def lines(self, *labels: str) -> list[int]:
        return [site_in(self.source, label).line for label in labels]

    def assert_stack(self, site: Any, *labels: str) -> None:
        """The stack begins with those lines."""
        found = [frame["line"] for frame in site["stack"][:len(labels)]]
        self.assertEqual(found, self.lines(*labels), site)
