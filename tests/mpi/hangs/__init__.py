"""Tests that watch a hung job from outside."""
import json
from typing import Any

from preload import SETUP, PreloadTest
from runner.declarations import Place, Run, SUITE, site_in
from runner.launch import Command, Outcome, execute

SUBJECT = SUITE / "hangs" / "jobs" / "subject.c"


def site(label: str) -> Place:
    return site_in(SUBJECT, label)


def subject(scenario: str) -> Command:
    return [*SETUP.program(SUBJECT), scenario, "allocate"]


class HangTest(PreloadTest):
    def bare(self, run: Run, program: Command, **variables: object) -> Outcome:
        """Runs a job whose ranks alone see the preload and the variables."""
        settings = [f"{name}={value}" for name, value in variables.items()]
        return execute([*SETUP.launcher(run), "env", f"LD_PRELOAD={SETUP.library}", *settings,
                        *program], self.folder)

    def guarded(self, scenario: str, *flags: str, ranks: int = 2) -> Outcome:
        """Runs a job under the command, which leaves its findings in `out`."""
        return execute([SETUP.command, "run", "--out", "out", *flags, "--",
                        *SETUP.launcher(Run(ranks=ranks)), *subject(scenario)], self.folder)

    def report(self) -> Any:
        printed = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        return json.loads(printed.stdout)
