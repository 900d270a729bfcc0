"""A profile counts every call, agrees with injected delays, and names whom a call waited for."""
import json
import re
from typing import Any

from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run, site_in
from runner.launch import Command, execute

DELAYS = SUITE / "profiling/jobs/delays.c"
LIBRARYS_OWN = ("--fixups", "locks,library")


class Profile(PreloadTest):
    def profile(self, program: Command, *flags: str, hosts: int = 1) -> Any:
        self.job = execute([SETUP.command, "run", "--profile", "--out", "out", *flags,
                            "--", *SETUP.launcher(Run(hosts=hosts)), *program], self.folder)
        self.assert_ends(self.job, 0)
        report = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        return json.loads(report.stdout)["profile"]

    def sites_of(self, scenario: str, *flags: str, window: str = "allocate", hosts: int = 1) -> Any:
        command = [*SETUP.program(DELAYS), scenario, window]
        return self.profile(command, *flags, hosts=hosts)["sites"]

    def printed(self, name: str) -> float:
        return float(re.findall(rf"{name} ([\d.]+)", self.job.stdout)[0])

    def assert_waits(self, scenario: str, kind: str, *flags: str, window: str = "allocate",
                     hosts: int = 1) -> None:
        waiter = site_in(DELAYS, "waiter", scenario).line
        rows = [each for each in self.sites_of(scenario, *flags, window=window, hosts=hosts)
                if each["site"]["line"] == waiter]
        waited = self.printed("end") - self.printed("start")
        self.assertAlmostEqual(sum(each["seconds"] for each in rows), waited, delta=waited / 10)
        cause = rows[0]["causes"][0]
        self.assertEqual((cause["kind"], cause["rank"]), (kind, 1), self.job)
        if hosts == 1:
            delay = self.printed("release") - self.printed("start")
            self.assertAlmostEqual(cause["seconds"], delay, delta=delay / 10, msg=self.job)
            self.assertEqual(cause["site"]["line"], site_in(DELAYS, "culprit", scenario).line)

    def test_each_wait_has_its_cause(self) -> None:
        for scenario, kind in (("late_fence", "late-collective"), ("late_post", "late-post"),
                               ("late_complete", "late-complete"), ("held_lock", "lock-holder")):
            for flags in (), (*LIBRARYS_OWN, "--checks", "off"):
                with self.subTest(scenario=scenario, flags=flags):
                    self.assert_waits(scenario, kind, *flags)

    def test_beside_the_race_detector(self) -> None:
        self.assert_waits("late_fence", "late-collective", "--checks", "races")

    def test_a_rank_on_another_host_is_named(self) -> None:
        self.assert_waits("late_post", "other-host", hosts=2)

    def test_a_target_outside_mpi(self) -> None:
        self.assert_waits("busy_target", "outside-mpi", window="create")
        self.assert_says(self.job, r"note: .*\[target-outside-mpi\]")

    def test_short_waits_add_up(self) -> None:
        row = self.sites_of("many_short_waits")[0]
        waited = self.printed("waited")
        self.assertAlmostEqual(dict(row["ranks"])[0], waited, delta=waited / 10)
        self.assertIn(("late-collective", 1),
                      [(each["kind"], each["rank"]) for each in row["causes"]])

    def test_calls_and_bytes_go_to_the_wrappers_callers(self) -> None:
        profile = self.profile([*SETUP.program(DELAYS), "counted_calls", "allocate"])
        puts = {each["site"]["stack"][1]["line"]: each for each in profile["sites"]
                if each["site"]["call"] == "MPI_Put"}
        threaded, often, as_often = (puts[site_in(DELAYS, label).line]
                                     for label in ("threaded", "often", "as_often"))
        self.assertEqual((threaded["calls"], threaded["bytes"]), (20, 640))
        self.assertEqual(often["calls"] + as_often["calls"], 80_000)
        self.assertAlmostEqual(often["calls"], 40_000, delta=10_000)
        self.assertEqual(sorted(profile["traffic"]), [[0, 1, 320_320], [1, 0, 320_320]])
        self.assertEqual([(each["name"], each["windows"], each["bytes"])
                          for each in profile["windows"]], [("cells", 1, 640_640)])

    def test_each_python_line_has_its_own_counts(self) -> None:
        script = SUITE / "profiling/jobs/two_lines.py"
        sites = self.profile(SETUP.program(script))["sites"]
        self.assertEqual({each["site"]["line"]: (each["calls"], each["bytes"]) for each in sites
                          if each["site"]["call"] == "MPI_Put"},
                         {site_in(script, "frequent").line: (40_000, 320_000),
                          site_in(script, "rare").line: (2, 8192)})

    def test_a_flush_of_an_earlier_target_has_something_pending(self) -> None:
        self.assertEqual({each["site"]["line"]: each["nothing_pending"]
                          for each in self.sites_of("flushes_of_two_targets")
                          if each.get("nothing_pending")}, {site_in(DELAYS, "needless").line: 200})

    def test_a_window_that_ranks_make_on_two_lines_is_one(self) -> None:
        profile = self.profile([*SETUP.program(DELAYS), "window_made_on_two_lines", "none"])
        self.assertEqual([(each["windows"], each["exclusive"], len(each["ranks"]))
                          for each in profile["windows"]], [(1, 1, 2)])

    def test_threads_wait_for_no_longer_than_they_run(self) -> None:
        profile = self.profile([*SETUP.program(DELAYS), "threads_wait_for_a_lock", "allocate"])
        self.assertTrue(1 < profile["rma_seconds"] < profile["seconds"], profile)

    def test_advice_goes_away_when_it_is_followed(self) -> None:
        program = SETUP.programs.parents[2] / "bench" / SETUP.programs.name / "advised"
        if not program.exists():
            self.skipTest("the benchmarks are not built for this library")
        for name in "flush-per-operation", "flush-of-nothing", "lock-per-operation", "well-written":
            before, after = ([each["id"] for each in self.profile([program, name, way])["advice"]]
                             for way in ("slow", "mended"))
            self.assertEqual((before, after), ([name] * (name != "well-written"), []), self.job)

    def test_a_bare_preload_needs_a_folder(self) -> None:
        job = self.launch("legal", RMAGUARD_PROFILE=1)
        self.assert_ends(job, 0)
        self.assert_says(job, "RMAGUARD_PROFILE needs RMAGUARD_OUT")
