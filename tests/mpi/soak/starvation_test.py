"""One rank's rmaguard is refused memory. It may check less, or end the job, but must say so."""
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from tempfile import mkdtemp
from typing import NamedTuple

from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run
from runner.launch import Hang, Outcome, execute

LEVELS = ("rules", "races")
MOST_ALLOCATIONS = 3000
IS_FULL = "SOAK_FULL" in os.environ
GIVING_UP = r"[Oo]ut of memory|MPI_ERR_NO_MEM|Unable to allocate"


class Ending(NamedTuple):
    job: Outcome
    refusals: int | None  # None if it did not reach its end
    broken_rules: list[str]

    def is_fair(self) -> bool:
        if self.broken_rules or re.search("rmaguard: crash|: failed: ", self.job.stderr):
            return False
        if self.refusals is None:
            return self.job.status != 0 and bool(re.search(GIVING_UP, self.job.stderr))
        return self.job.status in (0, 67)


class Starvation(PreloadTest):
    def starve(self, scenario: str, run: Run, **settings: int) -> Ending:
        out = mkdtemp(dir=self.folder)
        job = execute([SETUP.command, "run", "--enforce", "--checks", run.checks, "--out", out,
                       "--", *SETUP.launcher(run), "env",
                       *(f"{name}={value}" for name, value in settings.items()),
                       *SETUP.program(SUITE / "soak/jobs/starved.c"), scenario, run.window],
                      self.folder)
        refusals = re.search(r"^refused (\d+)$", job.stdout, re.MULTILINE)
        report = execute([SETUP.command, "report", "--format", "json", out], self.folder)
        return Ending(job, int(refusals[1]) if refusals else None,
                      [each["rule"] for each in json.loads(report.stdout)["findings"]
                       if each["severity"] != "note"])

    def test_the_reserve_stands_in_for_every_allocation(self) -> None:
        for level, hosts in product(LEVELS, (1, 2)):
            ending = self.starve("legal", Run(hosts=hosts, checks=level), NTH=1, LASTS=1,
                                 THREADS=int(hosts == 1))
            self.assertEqual((ending.job.status, ending.broken_rules), (0, []), ending.job)
            self.assertGreater(ending.refusals or 0, 50)

    def test_with_no_reserve(self) -> None:
        harmed = []

        def sweep(setting: tuple[str, int, int]) -> int:
            level, hosts, lasts = setting
            for nth in range(1, MOST_ALLOCATIONS, 1 if IS_FULL else 97):
                try:
                    ending = self.starve("legal", Run(hosts=hosts, checks=level), NTH=nth,
                                         LASTS=lasts, NO_RESERVE=1)
                except Hang as hang:
                    ending = Ending(Outcome(0, "", str(hang)), None, [])
                if not ending.is_fair():
                    harmed.append(f"{setting}, allocation {nth}: {ending.job}")
                if ending.refusals == 0:
                    return nth
            return 0

        settings = product(LEVELS, (1, 2), (0, 1)) if IS_FULL else [("races", 1, 1)]
        with ThreadPoolExecutor(2) as pool:
            self.assertGreater(min(pool.map(sweep, settings)), 50)
        self.assertFalse(harmed, "\n".join(harmed))

    def test_one_refusal_at_the_start(self) -> None:
        """A rank that went on without a table would act unlike its peers, who would wait."""
        for nth in range(1, 13):
            ending = self.starve("legal", Run(hosts=2, checks="races"), NTH=nth, NO_RESERVE=1)
            self.assertTrue(ending.is_fair(), f"allocation {nth}: {ending.job}")

    def test_what_was_refused_is_not_blamed_on_the_program(self) -> None:
        for scenario in "at_a_creation", "at_a_new_datatype":
            with self.subTest(scenario):
                ending = self.starve(scenario, Run())
                self.assertEqual((ending.job.status, ending.broken_rules), (67, []), ending.job)
                self.assertGreater(ending.refusals or 0, 0, ending.job)

    def test_a_finding_needs_no_memory(self) -> None:
        ending = self.starve("at_a_mistake", Run())
        self.assertGreater(ending.refusals or 0, 0, ending.job)
        self.assertEqual(ending.job.status, 66, ending.job)
        self.assert_says(ending.job, r"^rmaguard: error: MPI_Win_flush .*\[flush-outside-passive\]")
