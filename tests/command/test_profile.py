"""Merging the ranks' profiles, and the advice."""
import unittest

from journals import END, process, profile, profile_site, profiled_window
from samples import HOSTILE, LEGIBLE
from support import CommandTest

SECOND = 10 ** 9


class Profile(CommandTest):
    def advice_for(self, *rows, ranks=2, mpi="MPICH 4.0.2", **window):
        """In a run of one second, in which each rank has those rows."""
        for rank in range(ranks):
            self.write(process(rank, ranks, mpi=mpi), profile(SECOND),
                       profiled_window(ranks=ranks, **window), *rows, END)
        return {each["id"]: each for each in self.report()["profile"]["advice"]}

    def test_ranks_are_summed_and_their_spread_kept(self):
        for rank in range(3):
            late = [{"kind": "late-collective", "rank": 2, "ns": SECOND,
                     "fingerprint": f"{20:016x}"}]
            self.write(process(rank, 3), profile(2 * SECOND, [[0, 8]]), profiled_window(ranks=3),
                       profile_site(20, "MPI_Win_fence", (2 - rank) * SECOND // 2, calls=5,
                                    causes=late), END)
        merged = self.report()["profile"]
        fence = merged["sites"][0]
        self.assertEqual((fence["calls"], fence["ranks"]), (15, [[2, 0], [1, 0.5], [0, 1]]))
        self.assertEqual([(each["rank"], each["seconds"], each["site"]["line"])
                          for each in fence["causes"]], [(2, 1.5, 20)])
        self.assertEqual(sorted(merged["traffic"]), [[0, 0, 8], [1, 0, 8], [2, 0, 8]])
        self.assertRegex(self.rmaguard("report", self.out).stdout,
                         r"1.50 s +15 +0 ns +1.00 s \(0\) +MPI_Win_fence in exchange at halo.c:20, "
                         r"from main at halo.c:7\n +1.50 s of it for rank 2, which came late")

    def test_only_one_job_s_ranks_share_a_window(self):
        for job, rank, line in ("a", 0, 1), ("a", 1, 2), ("b", 0, 3), ("b", 1, 3):
            creation = profile_site(line, "MPI_Win_create", 1000, calls=1, ranks=2, first="5",
                                    window=f"{line:016x}")
            self.write(process(rank, 2, job=job), profile(SECOND), creation, END)
        self.assertEqual(sorted((each["site"]["line"], each["windows"])
                                for each in self.report()["profile"]["windows"]), [(1, 1), (3, 1)])

    def test_advice_needs_a_tenth_of_the_run(self):
        for ns, expected in (SECOND // 9, ["flush-of-nothing"]), (SECOND // 11, []):
            row = profile_site(20, "MPI_Win_flush", ns, calls=100, nothing_pending=100)
            self.assertEqual(list(self.advice_for(row)), expected)

    def test_waiting_is_not_the_flushes_cost(self):
        absent = [{"kind": "outside-mpi", "rank": 1, "ns": SECOND // 2, "fingerprint": "0"}]
        advice = self.advice_for(profile_site(20, "MPI_Win_flush", SECOND // 2, calls=100,
                                              after_one_update=100, causes=absent))
        self.assertEqual(list(advice), ["target-outside-mpi"])
        self.assertIn("MPIR_CVAR_ASYNC_PROGRESS=1", advice["target-outside-mpi"]["hint"])

    def test_lock_all_is_not_advised_beside_an_exclusive_lock(self):
        unlock = profile_site(20, "MPI_Win_unlock", SECOND // 2, calls=9, around_one_operation=9)
        self.assertEqual(list(self.advice_for(unlock)), ["lock-per-operation"])
        exclusive = profile_site(30, "MPI_Win_lock", 1, calls=1, exclusive=1)
        self.assertEqual(list(self.advice_for(unlock, exclusive)), [])

    def test_flush_all_is_dear_only_with_many_ranks_of_some_libraries(self):
        row = profile_site(20, "MPI_Win_flush_all", SECOND // 2, calls=9, for_one_target=9)
        self.assertEqual(list(self.advice_for(row)), [])
        self.assertEqual(list(self.advice_for(row, ranks=16)), ["flush-all-for-one-target"])
        self.assertEqual(list(self.advice_for(row, ranks=16, mpi="Open MPI 4.1.4")), [])

    def test_a_strided_type_is_blamed_only_if_its_blocks_are_slow(self):
        for blocks, expected in (10 ** 6, {"strided-type": 20}), (10 ** 8, {}):
            advice = self.advice_for(
                profile_site(20, "MPI_Put", 1000, calls=1, blocks=blocks, bytes=8 * blocks),
                profile_site(21, "MPI_Win_fence", SECOND // 2, calls=1, blocks=blocks))
            self.assertEqual({name: each["site"]["line"] for name, each in advice.items()},
                             expected)

    def test_a_created_window_and_a_contended_lock(self):
        held = [{"kind": "lock-holder", "rank": 1, "ns": SECOND // 4, "fingerprint": "0"}]
        row = profile_site(20, "MPI_Win_lock", SECOND // 2, calls=9, causes=held)
        self.assertEqual(set(self.advice_for(row, servable=True)),
                         {"contended-lock", "window-not-allocated"})

    def test_the_text_fits_a_screen_and_names_stay_text(self):
        self.advice_for(*(profile_site(line, HOSTILE, 1000, calls=1) for line in range(20, 500)),
                        name=HOSTILE)
        text = self.rmaguard("report", "--enforce", self.out).stdout
        self.assertLess(text.count("\n"), 25)
        self.assertIn(f'window "{LEGIBLE}"', text)
        self.assertNotIn("\x1b", text)
        self.assertGreater(self.rmaguard("report", "--verbose", self.out).stdout.count("\n"), 480)


if __name__ == "__main__":
    unittest.main()
