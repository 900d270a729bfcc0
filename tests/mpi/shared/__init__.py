"""Tests of the shared window that look at a job from outside."""
from preload import SETUP
from runner.declarations import SUITE, Run
from runner.launch import Command


def guarded(run: Run, program: Command) -> Command:
    """A job under the command, which leaves its findings in `out`."""
    return [SETUP.command, "run", "--out", "out", "--", *SETUP.launcher(run), *program]


def subject(scenario: str, window: str = "none") -> Command:
    return [*SETUP.program(SUITE / "shared" / "watched" / "subject.c"), scenario, window]
