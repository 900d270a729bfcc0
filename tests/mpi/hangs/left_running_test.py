"""--deadlock report."""
from runner.declarations import Run

from . import HangTest, subject


class LeftRunning(HangTest):
    def test_deadlock_is_told_once_and_the_job_is_left_even_if_enforced(self) -> None:
        job = self.bare(Run(hosts=2), subject("deadlock"), RMAGUARD_DEADLOCK="report", BE_KILLED=1,
                        RMAGUARD_ENFORCE=1)
        self.assert_says(job, r"^rmaguard: error: .*\[deadlock\]$")
        self.assertEqual([each.name for each in self.folder.iterdir()], ["was-killed"], job)
