"""How a deadlocked job ends, and what the user is left with."""
from runner.declarations import Run

from . import HangTest, site, subject


class Ending(HangTest):
    def assert_diagnosed_without_the_command(self, run: Run) -> None:
        job = self.bare(run, subject("deadlock"), RMAGUARD_STALL_TIME=9)
        self.assert_ends(job, 66, ["rank 0 got here", "rank 1 got here"])
        self.assert_says(job, r"^rmaguard: error: .*\[deadlock\]$")
        for rank, label in (0, "holder"), (0, "barrier"), (1, "visitor"):
            self.assert_says(job, rf"on rank {rank}, in deadlock at \S*{site(label)}\b")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_bare_preload_on_one_host(self) -> None:
        self.assert_diagnosed_without_the_command(Run())

    def test_bare_preload_on_two_hosts(self) -> None:
        self.skip_on("mpich3", "the other host may abort first, which changes the status")
        self.assert_diagnosed_without_the_command(Run(hosts=2))

    def test_chosen_exit_status(self) -> None:
        job = self.guarded("deadlock", "--error-exitcode", "9")
        self.assert_ends(job, 9)
        self.assert_says(job, r"^rmaguard: error: .*\[deadlock\]$")

    def test_report_tells_windows_apart_and_names_the_missing_message(self) -> None:
        self.assert_ends(self.guarded("intricate_deadlock", ranks=3), 66)
        finding, = self.report()["findings"]
        waits = {each["rank"]: each["detail"] for each in finding["sites"]
                 if each["role"] in ("call", "wait")}
        windows = {each["call"]: each["detail"].removeprefix("this is ")
                   for each in finding["sites"] if each["role"] == "window"}
        self.assertEqual(len(set(windows.values())), 2, windows)
        self.assertEqual(waits[0], "waits for a message from rank 1 with tag 499")
        self.assertIn(f"held by rank 2; on {windows['MPI_Win_allocate_shared']}", waits[1])
        self.assertIn(f"held by rank 0; on {windows['MPI_Win_allocate']}", waits[2])
