"""`report` on sound journals: merging, the two formats, the choice of run, the status."""
import resource
import unittest

import journals
from journals import END, JOB, count, finding, frame, gap, process, site
from support import ERRORS, HERE, UNCHECKED, USAGE, CommandTest

LATER = "20270102-030405-000001-cccc"


class Merging(CommandTest):
    def test_the_json_has_the_documented_shape(self):
        self.write(process(), finding(), count(12), END)
        stack = [{**frame(88), "source": "MPI_Put(edge);"}, {**frame(7, "main"), "source": None}]
        self.assertEqual(self.report(), {
            "crashes": [], "assumed_orders": 0, "capped_ranks": 0, "served_windows": 0,
            "format": 1, "complete": True, "checks": "rules",
            "jobs": [{"id": JOB, "program": "halo", "ranks": 1, "mpi": "MPICH 4.0.2",
                      "checks": "rules", "fixups": ["locks", "shared", "library"],
                      "complete": True}],
            "findings": [{"rule": "op-outside-epoch", "severity": "error", "repaired": False,
                          "message": "put by rank 0 has no epoch", "hint": "open one", "count": 12,
                          "ranks": [0], "windows": [""], "tests": [], "folded": 0,
                          "sites": [{**site(88, stack=stack), "job": JOB,
                                     "thread": None, "detail": None}]}],
            "waiting": [], "suppressed": [], "unused_suppressions": []})

    def test_a_finding_may_blame_other_ranks_than_its_writer(self):
        more = {**count(1), "record": "blame", "ranks": [4, 1]}
        self.write(process(0, 5), finding(ranks=[3, 1]), more, END)
        self.assertEqual(self.report()["findings"][0]["ranks"], [1, 3, 4])

    def test_a_wait_is_shown_only_for_a_process_that_did_not_end(self):
        for rank in range(3):
            journal = self.write(process(rank, 3), *([END] if rank == 1 else []))
            wait = journals.encode({"record": "waiting", "sites": [site(9, rank, detail="waits")]})
            journal.with_suffix(".jsonl.waiting").write_bytes(wait[:40] if rank == 2 else wait)
        report = self.report()
        self.assertEqual([(each["rank"], each["detail"]) for each in report["waiting"]],
                         [(0, "waits")])
        self.assertEqual(report["findings"], [])

    def test_what_the_binary_does_not_tell_is_null(self):
        bare = {**frame(88), "file": None, "line": None, "function": None, "source": None}
        self.write(process(), finding(sites=[site(88, **{"source": None, "stack": [bare]})]), END)
        self.assertEqual(self.report()["findings"][0]["sites"][0]["stack"], [bare])

    def test_one_entry_for_all_ranks_and_jobs(self):
        for rank in range(12):
            records = [finding(rank=rank), count(4), count(2), count(5)] if rank in (2, 10) else []
            self.write(process(rank, 12), *records, END)
        for rank in range(3):
            self.write(process(rank, 3, job=LATER), *[finding(rank=rank)] * (rank > 0), END)
        report = self.report()
        self.assertEqual([(job["id"], job["ranks"]) for job in report["jobs"]],
                         [(JOB, 12), (LATER, 3)])
        [entry] = report["findings"]
        self.assertEqual((entry["count"], entry["ranks"]), (12, [1, 2, 10]))
        self.assertEqual(entry["message"], "put by rank 1 has no epoch")
        self.assertEqual((entry["sites"][0]["job"], entry["sites"][0]["rank"]), (LATER, 1))

    def test_the_worst_occurrence_decides(self):
        self.write(process(0, 2), finding(1, repaired=True), finding(2, repaired=True),
                   finding(3, severity="note"), END)
        self.write(process(1, 2), finding(1, 1), finding(2, 1, repaired=True), finding(3, 1), END)
        self.assertEqual([(f["severity"], f["repaired"]) for f in self.report()["findings"]],
                         [("error", False), ("error", True), ("error", False)])

    def test_findings_are_ordered_by_severity_and_place(self):
        self.write(process(), finding(1, severity="note"), finding(100), finding(20),
                   finding(2, severity="warning"), END)
        self.assertEqual([f["sites"][0]["line"] for f in self.report()["findings"]],
                         [20, 100, 2, 1])

    def test_ten_thousand_journals_take_seconds(self):
        ranks = 10_000
        for rank in range(ranks):
            self.write(process(rank, ranks), finding(1, rank), finding(2, rank), count(3, 2), END)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        report = self.report()
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.assertTrue(report["complete"])
        self.assertEqual([f["count"] for f in report["findings"]], [ranks, 3 * ranks])
        self.assertLess(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 5)

    def test_a_journal_that_the_library_wrote_in_format_1_reads_whole(self):
        report = self.report(HERE / "format-1")
        self.assertTrue(report["complete"])
        self.assertEqual([(job["program"], job["ranks"]) for job in report["jobs"]], [("job", 2)])
        [entry] = report["findings"]
        self.assertEqual((entry["rule"], entry["count"], entry["ranks"]),
                         ("op-outside-epoch", 6, [0, 1]))
        self.assertEqual([f["function"] for f in entry["sites"][0]["stack"]], ["put", "main"])


class Text(CommandTest):
    def test_a_finding_and_the_summary(self):
        for rank in range(4):
            self.write(process(rank, 4), finding(rank=rank), count(3), END)
        result = self.rmaguard("report", self.out)
        self.assertEqual(result.stderr, "")
        for part in ("rmaguard: error: put by rank 0 has no epoch [op-outside-epoch]\n",
                     "in exchange at src/halo.c:88\n", "12 times on ranks 0-3\n",
                     "rmaguard: 1 error, 0 warnings on 4 ranks. Checked: rules."):
            self.assertEqual(result.stdout.count(part), 1, result.stdout)

    def test_notes_need_verbose(self):
        self.write(process(), finding(severity="note"), END)
        self.assertNotIn("note:", self.rmaguard("report", self.out).stdout)
        self.assertIn("note:", self.rmaguard("report", self.out, "--verbose").stdout)

    def test_a_failed_write_is_an_error(self):
        self.write(process(), finding(), END)
        for form in ("text", "json"):
            with open("/dev/full", "w") as full:
                result = self.rmaguard("report", "--format", form, self.out, stdout=full,
                                       status=USAGE)
            self.assertIn("cannot write to stdout: No space left", result.stderr)


class Status(CommandTest):
    def enforced(self, status, *flags):
        self.rmaguard("report", self.out)
        return self.rmaguard("report", "--enforce", *flags, self.out, status=status).stdout

    def test_only_errors_fail(self):
        self.write(process(), finding(1, severity="warning"), finding(2, severity="note"), END)
        self.enforced(0)
        self.write(process(), finding(repaired=True))
        self.enforced(ERRORS)
        self.enforced(3, "--error-exitcode", 3)

    def test_what_was_not_checked_does_not_pass(self):
        for records, why in [
                ([process(0, 1)], "rank 0: did not get through MPI_Finalize"),
                ([process(0, 1), gap("out of memory"), END], "rank 0: out of memory"),
                ([process(0, 1, asked="races"), END], "is rules, not races"),
                ([process(0, 1, asked="off", checks="off"), END], "is off, not rules"),
                ([process(0, 5), END], "no journal from ranks 1-4 of 5")]:
            with self.subTest(why):
                self.write(*records)
                self.assertIn(why, self.enforced(UNCHECKED))

    def test_the_lowest_level_and_each_job_s_state_are_told(self):
        self.write(process(), END)
        self.write(process(job=LATER, checks="off", program="other"), gap("no back end"))
        report = self.report()
        self.assertEqual((report["complete"], report["checks"]), (False, "off"))
        self.assertEqual([job["complete"] for job in report["jobs"]], [True, False])
        self.assertIn(f"rank 0 in job {LATER} (other): no back end", self.enforced(UNCHECKED))

    def test_an_empty_folder_is_readable_and_unchecked(self):
        self.out.mkdir()
        self.assertIn("no process left a journal", self.enforced(UNCHECKED))
        self.assertEqual(self.report(), {"format": 1, "complete": False, "checks": "off",
                                         "jobs": [], "findings": [], "waiting": [],
                                         "suppressed": [], "unused_suppressions": [], "crashes": [],
                                         "assumed_orders": 0, "capped_ranks": 0,
                                         "served_windows": 0})

    def test_an_unreadable_folder_is_named(self):
        self.assertIn(str(self.out), self.rmaguard("report", self.out, status=USAGE).stderr)
        self.out.touch()
        self.assertIn("Not a directory", self.rmaguard("report", self.out, status=USAGE).stderr)

    def test_the_latest_run_counts_and_an_earlier_one_can_be_named(self):
        self.write(process(), finding(), END)
        journals.write(self.out / f"run-{LATER}", process(), END)
        for name in ("run-tests", "run-64", "run-20991231", f"run-{LATER}.tar"):
            (self.out / name).mkdir()
        self.enforced(0)
        self.assertEqual(len(self.report(self.run_folder)["findings"]), 1)

    def test_a_clean_run_does_not_pass_for_a_later_launch(self):
        self.write(process(), END)
        (self.out / "launch-20250102-030405-000001-dddd").touch()
        self.enforced(0)
        (self.out / f"launch-{LATER}").touch()
        self.assertIn("rmaguard exec started", self.enforced(UNCHECKED))
        self.assertEqual(self.report()["checks"], "off")


if __name__ == "__main__":
    unittest.main()
