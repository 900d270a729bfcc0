"""Spawned processes are checked, or the run says that they were not."""
from . import BOTH_DONE, SETUP, StartupTest

WITH_PRELOAD = f"LD_PRELOAD={SETUP.library}"
WITHOUT_PRELOAD = "LD_PRELOAD="
FOUR_DONE = [f"rank {rank} is done" for rank in range(4)]


class Spawning(StartupTest):
    spawns = True

    def setUp(self) -> None:
        super().setUp()
        self.skip_on("mpich4", "MPI_Comm_spawn fails over UCX")
        self.skip_on("intel2021", "MPI_Comm_spawn crashes over shared memory alone")

    def test_legal_children_pass(self) -> None:
        for scenario in "spawns_legal_children", "spawns_two_programs":
            job = self.under_run(self.job(scenario))
            self.assert_ends(job, 0, BOTH_DONE)
            self.assert_says(job, r"^rmaguard: 0 errors, 0 warnings on 4 ranks")

    def test_an_error_in_a_child_fails_the_run(self) -> None:
        job = self.under_run(self.job("spawns_faulty_children"))
        self.assert_ends(job, 66)
        self.assert_says(job, r"in flush_without_a_lock at \S*startups.c")

    def test_children_that_lost_the_preload(self) -> None:
        for scenario in "spawns_faulty_children", "spawns_two_programs":
            job = self.under_run(self.job(scenario, CHILD_SETTING=WITHOUT_PRELOAD))
            self.assert_ends(job, 67)
            self.assert_says(job, "no journal from 2 of 2 spawned processes")

    def test_parents_that_lost_the_preload(self) -> None:
        job = self.under_run(self.job("spawns_legal_children", LD_PRELOAD="",
                                      CHILD_SETTING=WITH_PRELOAD))
        self.assert_ends(job, 67, BOTH_DONE)
        self.assert_says(job, "no journal from the parent")

    def test_a_bare_preload_cannot_vouch_for_children(self) -> None:
        job = self.preloaded("spawns_faulty_children", RMAGUARD_ENFORCE=1,
                             CHILD_SETTING=WITHOUT_PRELOAD)
        self.assert_ends(job, 67)
        self.assert_says(job, "not fully checked: it spawned processes")

    def test_children_under_a_bare_preload_report_for_themselves(self) -> None:
        job = self.preloaded("spawns_faulty_children", CHILD_SETTING=WITH_PRELOAD)
        self.assert_ends(job, 0)
        self.assert_says(job, "not fully checked: it was spawned")
        self.assert_says(job, "^rmaguard: 1 error, 0 warnings on 2 ranks")

    def test_a_window_of_parents_and_children(self) -> None:
        for setting in WITH_PRELOAD, WITHOUT_PRELOAD:
            job = self.under_run(self.job("shares_a_window_with_children", CHILD_SETTING=setting))
            self.assert_ends(job, 67, FOUR_DONE)
            self.assert_says(job, "a window reaches into another job", None)
            self.assert_says(job, "^rmaguard: 0 errors, 0 warnings")
