"""Findings are told apart by their callers, and reported together by their cause."""
import json

from blame import BlameTest
from preload import SETUP
from runner.declarations import SUITE
from runner.launch import execute


class Callers(BlameTest):
    def test_both_sides_of_a_race_have_callers_on_any_host(self) -> None:
        for hosts in 1, 2:
            with self.subTest(hosts=hosts):
                *job, program, scenario, window = self.job("races", hosts)
                self.run_job([*job, "env", "NEW_CODE=1", program, scenario, window],
                             "--checks", "races")
                old, new = self.errors()
                for side in 0, 1:
                    self.assert_stack(old["sites"][side], "put", "old_solver")
                    self.assert_stack(new["sites"][side], "put", "new_feature")
                    self.assertEqual(old["sites"][side]["completion"]["call"], "MPI_Win_fence")

    def test_a_store_has_callers(self) -> None:
        self.skip_on("address,thread", "Valgrind cannot run a sanitised build")
        self.run_job(self.job("stores"), "--checks", "memory", NEW_CODE="1")
        first, second = self.errors()
        self.assert_stack(first["sites"][0], "store", "first_store")
        self.assert_stack(second["sites"][0], "store", "second_store")
        self.assert_stack(second["sites"][1], "put", "remote")

    def test_the_call_that_opened_an_epoch_has_callers(self) -> None:
        self.run_job(self.job("two_epochs"))
        second, first = self.errors()[0]["sites"][:2]
        self.assertEqual([first["stack"][1]["line"], second["stack"][1]["line"]],
                         self.lines("first_lock", "second_lock"))

    def test_a_wide_recursion_leaves_room_for_other_stacks(self) -> None:
        self.run_job(self.job("race_after_octree"), "--checks", "races")
        self.assert_stack(self.errors()[0]["sites"][0], "put", "new_feature")

    def test_a_helper_on_three_levels_hides_no_caller(self) -> None:
        self.run_job(self.job("one_helper_on_three_levels"))
        first, second = self.errors()
        for finding, label in (first, "first_phase"), (second, "second_phase"):
            self.assert_stack(finding["sites"][0], "put", "old_solver", "timed", "phase", "timed",
                              label, "timed")

    def test_an_overload_is_no_recursion(self) -> None:
        self.source = SUITE / "blame/jobs/overloads.cpp"
        self.run_job(self.job("one_calls_the_other"))
        first, second = self.errors()
        self.assert_stack(first["sites"][0], "put", "first", "main")
        self.assert_stack(second["sites"][0], "put", "second", "main")

    def test_a_late_fence_has_callers(self) -> None:
        self.run_job(self.job("late_mismatch"))
        for site in self.errors()[0]["sites"][:2]:
            self.assert_stack(site, "fence", "mismatch")

    def test_a_baseline_accepts_no_new_caller(self) -> None:
        for scenario, level in ("races", "races"), ("no_epoch", "rules"):
            with self.subTest(scenario):
                self.run_job(self.job(scenario), "--checks", level)
                (self.folder / "old.supp").write_text(self.report("--format", "suppressions"))
                flags = "--checks", level, "--enforce", "--suppressions", "old.supp"
                self.assert_ends(self.run_job(self.job(scenario), *flags), 0)
                self.assert_ends(self.run_job(self.job(scenario), *flags, NEW_CODE="1"), 66)
                (new,) = self.errors()
                self.assert_stack(new["sites"][0], "put", "new_feature")

    def test_the_report_lists_where_order_was_assumed(self) -> None:
        outcome = self.run_job(self.job("counter"), "--checks", "races", "--enforce", "--strict")
        self.assert_ends(outcome, 0)
        (line,) = self.lines("counter")
        self.assert_says(outcome, r"^rmaguard: order was assumed at 1 place, .*\n"
                         rf"  \d times by MPI_Accumulate in counter at \S*:{line}, since its")
        self.assert_says(outcome, r"^rmaguard: 0 errors, 0 warnings .* by rmaguard\.$")

    def test_wrappers_move_the_blame_in_every_format(self) -> None:
        outcome = self.run_job(self.job("no_epoch"), "--wrappers", "other.c, put")
        (line,) = self.lines("old_solver")
        self.assert_says(outcome, rf"^  MPI_Put on rank 0, in old_solver at \S*:{line}$")
        (site,) = [each["sites"][0] for each in self.errors()]
        self.assertEqual([site["through"][0]["line"], site["line"]],
                         self.lines("put", "old_solver"))
        (result,) = json.loads(self.report("--format", "sarif"))["runs"][0]["results"]
        self.assertEqual(result["locations"][0]["physicalLocation"]["region"]["startLine"], line)
        self.assert_stack(self.errors("--wrappers", "nothing")[0]["sites"][0], "put")


class Folding(BlameTest):
    def assert_reports(self, scenario: str, level: str, reports: int, findings: int) -> None:
        """Under `run`, and under a bare preload."""
        job = self.job(scenario)
        preloaded = [*job[:-3], "env", f"LD_PRELOAD={SETUP.library}", *job[-3:]]
        for outcome in (self.run_job(job, "--checks", level),
                        execute(preloaded, self.folder, {"RMAGUARD_CHECKS": level})):
            self.assert_says(outcome, "^rmaguard: error:", reports)
            self.assert_says(outcome, f"^rmaguard: {reports} errors?,")
        self.assertEqual(len(self.errors("--verbose")), findings)
        self.assertEqual(sum(1 + each["folded"] for each in self.errors()), findings)
        self.assertEqual(self.report("--format", "suppressions").count("\n"), 2 + findings)

    def test_a_recursion_is_one_finding(self) -> None:
        self.assert_reports("recursion", "rules", 1, 1)
        self.assertEqual(self.errors()[0]["sites"][0]["stack"][2]["line"],
                         *self.lines("recursion"))

    def test_many_callers_are_sixteen_reports(self) -> None:
        self.assert_reports("forty_callers", "rules", 16, 40)

    def test_one_missing_flush_is_one_report(self) -> None:
        self.assert_reports("one_missing_flush", "races", 1, 3)
        sites = self.errors()[0]["sites"]
        self.assertEqual({site["call"] for site in sites if site["role"] != "window"},
                         {"MPI_Put", "MPI_Get", "MPI_Accumulate"})

    def test_a_wrong_thread_level_is_one_report(self) -> None:
        self.assert_reports("thread_level", "rules", 1, 4)


class Severity(BlameTest):
    def test_the_ranks_go_by_it(self) -> None:
        job = self.job("no_epoch")
        outcome = self.run_job(job, "--enforce", "--halt", "--severity", "op-*=warning")
        self.assert_ends(outcome, 0, ["rank 0 is done", "rank 1 is done"])
        self.assert_says(outcome, r"^rmaguard: warning: .*\[op-outside-epoch\]")

    def test_ci_can_demand_a_program_that_needs_no_rmaguard(self) -> None:
        job = [*self.job("races", hosts=2)[:-1], "shared"]
        self.assert_ends(self.run_job(job, "--strict"), 0)
        outcome = self.run_job(job, "--enforce", "--severity", "shared-not-shareable=error")
        self.assert_ends(outcome, 66)
        self.assert_says(outcome, r"^rmaguard: error: .*\[shared-not-shareable\]")
