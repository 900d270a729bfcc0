"""Random PSCW schedules draw no finding, and one damaged group gets its two ranks blamed.

FIRST_SEED, SEEDS and DAMAGED_SEEDS in the environment choose other schedules."""
import json
import os
import re
import tempfile
import unittest
from pathlib import Path

from preload import SETUP
from runner.declarations import SUITE, Run
from runner.launch import Outcome, execute
from runner.verdict import STATUS_ERRORS, Json

FIRST_SEED = int(os.environ.get("FIRST_SEED", 1))
SEEDS = int(os.environ.get("SEEDS", 12))
DAMAGED_SEEDS = int(os.environ.get("DAMAGED_SEEDS", 4))  # any four in a row differ in kind
SEEDS_PER_JOB = 50
ONE_HOST = Run(ranks=5)
TWO_HOSTS = Run(ranks=4, hosts=2)
DEALT_OUT = Run(ranks=6, hosts=2, round_robin=True)


def run_schedules(run: Run, scenario: str, first: int, count: int) -> tuple[Outcome, Json]:
    """The seeds go on the command line, since other hosts get no environment."""
    job = [*SETUP.launcher(run), "env", f"FIRST_SEED={first}", f"SEEDS={count}",
           *SETUP.program(SUITE / "matching/random/schedules.c"), scenario, "none"]
    with tempfile.TemporaryDirectory() as folder:
        outcome = execute([SETUP.command, "run", "--out", "out", "--", *job], Path(folder))
        report = execute([SETUP.command, "report", "--format", "json", "out"], Path(folder))
    return outcome, json.loads(report.stdout)


def faults(report: Json) -> list[Json]:
    return [each for each in report["findings"] if each["severity"] != "note"]


class RandomSchedules(unittest.TestCase):
    def check_legal(self, run: Run) -> None:
        end = FIRST_SEED + SEEDS
        for first in range(FIRST_SEED, end, SEEDS_PER_JOB):
            with self.subTest(first_seed=first):
                outcome, report = run_schedules(run, "legal", first,
                                                min(SEEDS_PER_JOB, end - first))
                self.assertEqual([each["rule"] for each in faults(report)], [], outcome)
                self.assertEqual(outcome.status, 0, outcome)
                self.assertTrue(report["complete"], outcome)

    def check_damaged(self, run: Run, seed: int) -> None:
        outcome, report = run_schedules(run, "damaged", seed, 1)
        named = re.search(r"^damaged step \d+: origin (\d), target (\d)", outcome.stdout, re.M)
        assert named, outcome
        pair = set(map(int, named.groups()))
        self.assertTrue(faults(report), outcome)
        for finding in faults(report):
            self.assertEqual(finding["severity"], "error", outcome)
            if finding["rule"] == "deadlock":
                # Other ranks may be links of the cycle, but only the damage can have closed it.
                self.assertLessEqual(pair, set(finding["ranks"]), outcome)
                self.assertEqual(outcome.status, STATUS_ERRORS, outcome)
            else:
                self.assertEqual(finding["rule"], "pscw-unmatched", outcome)
                self.assertEqual(set(finding["ranks"]), pair, outcome)

    def check_damaged_seeds(self, run: Run, parity: int) -> None:
        """Each placement takes half of the seeds, and every kind of damage within eight."""
        for seed in range(FIRST_SEED, FIRST_SEED + DAMAGED_SEEDS):
            if (seed + seed // 4) % 2 == parity:
                with self.subTest(seed=seed):
                    self.check_damaged(run, seed)

    def test_legal_on_one_host(self) -> None:
        if SETUP.is_one_of(["openmpi5"]):
            self.skipTest("it miscounts epochs with MPI_MODE_NOCHECK")
        self.check_legal(ONE_HOST)

    def test_legal_on_two_hosts(self) -> None:
        self.check_legal(TWO_HOSTS)
        self.check_legal(DEALT_OUT)

    def test_damaged_on_one_host(self) -> None:
        self.check_damaged_seeds(ONE_HOST, 0)

    def test_damaged_on_two_hosts(self) -> None:
        self.check_damaged_seeds(TWO_HOSTS, 1)
