"""What a user sees, and what is left behind."""
import json

from runner.declarations import Run
from runner.launch import execute

from . import BOTH_DONE, SETUP, SUMMARY, PreloadTest, rank_command, site


class Output(PreloadTest):
    def test_legal_job_gets_one_summary_and_nothing_else(self) -> None:
        job = self.launch("legal")
        self.assertEqual((job.status, sorted(job.stdout.splitlines())), (0, BOTH_DONE))
        self.assertEqual(job.stderr, "rmaguard: 0 errors, 0 warnings on 2 ranks. Checked: rules. "
                                     "Not checked: races, memory (--checks). "
                                     "1 window served by rmaguard.\n")

    def test_finding_tells_what_where_and_what_to_do(self) -> None:
        job = self.launch("repeated_error")
        self.assert_says(job, r"^rmaguard: error: .* \[flush-outside-passive\]\n"
                              rf"  MPI_Win_flush_all on rank 1, in flush_without_a_lock at "
                              rf"{site('flush')}\n +\d+ \| +MPI_Win_flush_all\(win\);.*\n"
                              rf" +#1 in repeated_error at {site('caller')}\n +#2 in main ")
        self.assert_says(job, r'^  window "halo" created on rank 1, in open_window at \S*window.c:')
        self.assert_says(job, r"^  hint: \w")
        self.assert_says(job, "\033", times=0)

    def test_repeats_are_counted_not_printed(self) -> None:
        job = self.launch("repeated_error")
        self.assert_says(job, r"^rmaguard: error:")
        self.assert_says(job, rf"{site('flush')} was seen 37 times")
        self.assert_says(job, SUMMARY)
        self.assert_says(job, r"^rmaguard: 1 error, 0 warnings on 2 ranks\.")

    def test_one_host_prints_a_finding_once_and_its_journals_stay_small(self) -> None:
        ranks = rank_command("error_everywhere", RMAGUARD_OUT=self.folder)
        job = execute([*SETUP.launcher(Run(ranks=6)), *ranks], self.folder)
        self.assert_says(job, r"^rmaguard: error")
        self.assert_says(job, r"was seen 120000 times on 6 ranks of")
        self.assert_says(job, r"^rmaguard", times=3)
        sizes = sorted(each.stat().st_size for each in self.folder.glob("run-*/*.jsonl"))
        self.assertLess(sizes[4], 4000)
        self.assertLess(sizes[5], 40000)

    def test_finding_changes_no_status_stdout_or_file(self) -> None:
        job = self.launch("repeated_error", TMPDIR=self.folder)
        self.assertEqual((job.status, job.stdout, list(self.folder.iterdir())), (0, "", []))

    def test_repair_names_both_threads(self) -> None:
        job = self.launch("overlapping_threads")
        self.assert_ends(job, 0, BOTH_DONE)
        self.assert_says(job, r"^rmaguard: error: .*\(repaired\) \[thread-epoch-race\]")
        self.assert_says(job, rf"on rank 0, thread \d+, in \w+ at {site('lock_all')}", times=2)
        self.assert_says(job, r"1 error repaired\.")

    def test_finding_survives_the_librarys_abort(self) -> None:
        self.skip_on("openmpi5", "it accepts a put outside an epoch")
        job = self.launch("library_aborts")
        self.assertNotIn(job.status, (0, 66), job)
        self.assert_says(job, rf"\[op-outside-epoch\]\n  MPI_Put on rank 0, .* {site('fatal')}")

    def test_journal_survives_a_kill(self) -> None:
        self.assertNotEqual(self.launch("killed_after_an_error", RMAGUARD_OUT="out").status, 0)
        printed = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        report = json.loads(printed.stdout)
        self.assertEqual([each["rule"] for each in report["findings"]], ["flush-outside-passive"])
        self.assertFalse(report["complete"])

    def test_notes_are_printed_only_on_request(self) -> None:
        for verbose, times in ("off", 0), ("on", None):
            job = execute([*SETUP.launcher(Run(hosts=2)),
                           *rank_command("legal", "shared", RMAGUARD_VERBOSE=verbose)], self.folder)
            self.assert_ends(job, 0, BOTH_DONE)
            self.assert_says(job, r"^rmaguard: note: .*\[shared-not-shareable\]", times)
