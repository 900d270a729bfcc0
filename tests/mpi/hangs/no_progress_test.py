"""Under --enforce, a job with an error is ended once nothing in it moves."""
from runner.declarations import Run

from . import HangTest, site, subject

ENDED = r"^rmaguard: rank 1 has an error, and no rank has made progress for 1 s"


class NoProgress(HangTest):
    def test_under_the_command(self) -> None:
        job = self.guarded("error_and_then_a_hang", "--enforce", "--stall-time", "1")
        self.assert_ends(job, 66, ["rank 0 got here", "rank 1 got here"])
        self.assert_says(job, ENDED)
        report = self.report()
        self.assertEqual([(each["line"], each["count"]) for each in
                          ({**found, **found["sites"][0]} for found in report["findings"])
                          if each["severity"] == "error"], [(site("error").line, 3)])
        self.assertEqual([each["line"] for each in report["waiting"]], [site("hung_barrier").line])

    def test_bare_preload_on_two_hosts(self) -> None:
        job = self.bare(Run(hosts=2), subject("error_and_then_a_hang"), RMAGUARD_ENFORCE=1,
                        RMAGUARD_STALL_TIME=1)
        self.assert_ends(job, 66, ["rank 0 got here", "rank 1 got here"])
        self.assert_says(job, ENDED)
        self.assert_says(job, r"^rmaguard: 1 error, ")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_job_that_works_goes_on(self) -> None:
        job = self.guarded("error_and_then_work", "--enforce", "--stall-time", "1")
        self.assert_ends(job, 66, ["rank 0 is done", "rank 1 is done"])
