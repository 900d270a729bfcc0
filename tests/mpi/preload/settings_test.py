"""Settings that are wrong, switched off, or not the same on every rank."""
from runner.declarations import Run
from runner.launch import Outcome, execute

from . import BOTH_DONE, SETUP, PreloadTest, rank_command


class Settings(PreloadTest):
    def launch_unlike(self, rank_0: list[str], rank_1: list[str]) -> Outcome:
        return execute([*SETUP.launcher(Run(ranks=1)), *rank_0, ":", "-n", "1", *rank_1],
                       self.folder)

    def test_bad_value_stops_the_job(self) -> None:
        job = self.launch("legal", RMAGUARD_CHECKS="rulez")
        self.assert_ends(job, 2, [])
        self.assert_says(job, r"'rulez' for RMAGUARD_CHECKS.*off, rules, races or memory", None)

    def test_nothing_to_enforce_stops_the_job(self) -> None:
        self.assert_ends(self.launch("legal", RMAGUARD_CHECKS="off", RMAGUARD_ENFORCE=1), 2, [])

    def test_unknown_variable_gets_the_nearest_name(self) -> None:
        job = self.launch("legal", RMAGUARD_ENFOCRE=1)
        self.assert_ends(job, 0, BOTH_DONE)
        self.assert_says(job, r"RMAGUARD_ENFOCRE.*RMAGUARD_ENFORCE")

    def test_checks_off_reports_nothing_and_says_so(self) -> None:
        job = self.launch("repeated_error", RMAGUARD_CHECKS="OFF")
        self.assert_ends(job, 0)
        self.assert_says(job, "flush-outside-passive", times=0)
        self.assert_says(job, "Checked: nothing")

    def test_checks_off_still_repairs(self) -> None:
        self.assert_ends(self.launch("overlapping_threads", RMAGUARD_CHECKS="off"), 0, BOTH_DONE)

    def test_ranks_that_differ_get_a_message(self) -> None:
        job = self.launch_unlike(rank_command("legal", "shared"),
                                 rank_command("legal", "shared", RMAGUARD_FIXUPS="none"))
        self.assert_says(job, r"^rmaguard: .*(RMAGUARD_FIXUPS|differ)", None)

    def test_rank_without_the_preload_gets_a_message_and_is_no_pass(self) -> None:
        job = self.launch_unlike(rank_command("legal", RMAGUARD_ENFORCE=1),
                                 rank_command("legal", LD_PRELOAD=""))
        self.assert_says(job, r"^rmaguard: .*(?i:preload)", None)
        self.assertNotEqual(job.status, 0, job)
