"""Long waits with no proof of a deadlock: the user is told, and the job is left alone."""
from pathlib import Path

from preload import SETUP
from runner.declarations import Place, Run
from runner.launch import Outcome, execute

from . import HangTest, site, subject

INFO = r"^rmaguard: info:"
IN_A_FOLDER_OF_ITS_OWN = ["sh", "-c", 'cd "$(mktemp -d -p .)" && exec "$@"', "sh"]


class Unproven(HangTest):
    def assert_ran_until_killed(self, job: Outcome) -> None:
        self.assertNotIn(job.status, (0, 66), job)
        self.assertTrue(list(self.folder.rglob("was-killed")), job)
        self.assert_says(job, r"\[deadlock\]", times=0)

    def test_stall_is_told_and_is_no_finding(self) -> None:
        job = self.guarded("slow_holder", "--stall-time", "1", "--enforce")
        self.assert_ends(job, 0, ["rank 0 is done", "rank 1 is done"])
        self.assert_says(job, INFO, times=None)
        for label in "patient_visitor", "slow_holder":
            self.assert_says(job, rf"{site(label)}\b", times=None)
        report = self.report()
        self.assertEqual((report["findings"], report["waiting"]), ([], []))

    def test_killed_job_leaves_what_it_waited_for(self) -> None:
        self.assert_ran_until_killed(self.guarded("endless_polling"))
        report = self.report()
        self.assertEqual({each["rule"] for each in report["findings"]} - {"library-workaround"},
                         set())
        waits = [(each["rank"], each["call"], Place(Path(each["file"]).name, each["line"]))
                 for each in report["waiting"] if each["role"] == "wait"]
        self.assertEqual(sorted(waits), [(0, "MPI_Win_test", site("poll")),
                                         (1, "MPI_Barrier", site("behind_the_poll"))])
        text = execute([SETUP.command, "report", "out"], self.folder).stdout
        self.assertIn(str(site("poll")), text)

    def test_hosts_with_no_common_folder_each_say_what_they_wait_for(self) -> None:
        job = self.bare(Run(hosts=2), [*IN_A_FOLDER_OF_ITS_OWN, *subject("deadlock")],
                        RMAGUARD_STALL_TIME=3, BE_KILLED=1)
        self.assert_ran_until_killed(job)
        for rank, label in (0, "holder"), (0, "barrier"), (1, "visitor"):
            self.assert_says(job, rf"on rank {rank}, in deadlock at \S*{site(label)}\b",
                             times=None)

    def test_timer_or_child_with_a_handler_leaves_a_doubt(self) -> None:
        job = self.bare(Run(hosts=2), subject("deadlock"), SET_ALARM=1)
        self.assert_ran_until_killed(job)
        self.assert_says(job, rf"{INFO}.* Rank 0 has a timer", times=None)
        self.assert_says(job, rf"{INFO}.* Rank 1 has a child", times=None)

    def test_load_imbalance_leaves_the_shared_folder_alone(self) -> None:
        before = self.folder.stat().st_mtime_ns
        self.assert_ends(self.bare(Run(hosts=2), subject("imbalance"), RMAGUARD_STALL_TIME=30), 0)
        self.assertEqual(self.folder.stat().st_mtime_ns, before)

    def test_deadlock_without_rma_is_not_ours_to_end(self) -> None:
        self.assert_ran_until_killed(self.guarded("deadlock_without_rma"))
        self.assertEqual(self.report()["findings"], [])
