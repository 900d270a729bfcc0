"""Tests of librmaguard.so under a bare LD_PRELOAD, with no command around it."""
import os
import re
import shlex
import tempfile
import unittest
from pathlib import Path

from runner.declarations import Run, SUITE, site_in
from runner.launch import Command, Outcome, Setup, execute

SETUP = Setup.load(Path(os.environ["MPI_TEST_PROGRAMS"]))
SUBJECT = SUITE / "preload" / "subject.c"
BOTH_DONE = ["rank 0 is done", "rank 1 is done"]
SUMMARY = r"^rmaguard: \d+ errors?, \d+ warnings? on"


def site(label: str) -> str:
    """A pattern for FILE:LINE of a marked line of the subject."""
    return rf"\S*{site_in(SUBJECT, label)}\b"


def rank_command(scenario: str, window: str = "allocate", **variables: object) -> list[str]:
    settings: dict[str, object] = {"LD_PRELOAD": SETUP.library, **variables}
    return ["env", *(f"{name}={value}" for name, value in settings.items()),
            *map(str, SETUP.program(SUBJECT)), scenario, window]


class PreloadTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def launch(self, scenario: str, **variables: object) -> Outcome:
        """Runs the subject on two ranks, which alone see the variables."""
        job = [*SETUP.launcher(Run()), *rank_command(scenario, "allocate", **variables)]
        return execute(job, self.folder)

    def skip_on(self, libraries: str, reason: str) -> None:
        """As a scenario's `skip:`."""
        if SETUP.is_one_of(libraries.split(",")):
            self.skipTest(reason)

    def assert_ends(self, outcome: Outcome, status: int, stdout: list[str] | None = None) -> None:
        """Of stdout only the subject's lines count, since MPICH's launcher adds its own."""
        self.assertEqual(outcome.status, status, outcome)
        if stdout is not None:
            lines = re.findall("^rank .*", outcome.stdout, re.MULTILINE)
            self.assertEqual(sorted(lines), stdout, outcome)

    def assert_says(self, outcome: Outcome, pattern: str, times: int | None = 1) -> None:
        """With no number of times, any but zero will do."""
        found = len(re.findall(pattern, outcome.stderr, re.MULTILINE))
        self.assertTrue(found > 0 if times is None else found == times,
                        f"{pattern!r} was found {found} times; {outcome}")


class StartupTest(PreloadTest):
    """Runs startups.c on two ranks, which alone see the variables."""
    spawns = False

    def job(self, scenario: str, **variables: object) -> Command:
        return [*SETUP.launcher(Run(), self.spawns), "env",
                *(f"{name}={value}" for name, value in variables.items()),
                *SETUP.program(SUITE / "preload" / "startups.c"), scenario, "none"]

    def shell_line(self, scenario: str) -> str:
        return shlex.join(map(str, self.job(scenario)))

    def preloaded(self, scenario: str, **variables: object) -> Outcome:
        return execute(self.job(scenario, LD_PRELOAD=SETUP.library, **variables), self.folder)

    def under_run(self, job: Command) -> Outcome:
        return execute([SETUP.command, "run", "--enforce", "--", *job], self.folder)

    def enforced(self, scenario: str) -> list[Outcome]:
        """In both ways."""
        return [self.preloaded(scenario, RMAGUARD_ENFORCE=1), self.under_run(self.job(scenario))]
