"""`run` around shell jobs that leave prepared journals."""
import os
import subprocess
import unittest

from journals import END, count, finding, gap, process
from support import (ERRORS, LIBRARY, OTHER_TOOL, RUN_FOLDER, UNCHECKED, USAGE, CommandTest,
                     read_until)


class Status(CommandTest):
    def check(self, flags, records, job_status, status):
        with self.subTest(flags=flags, records=records, job_status=job_status):
            job = f"{self.leaving(*records) if records else ':'}; exit {job_status}"
            result = self.rmaguard("run", *flags.split(), "sh", "-c", job, status=status)
            self.assertEqual(result.stdout, "")
            self.assertEqual(list(self.work.iterdir()), [])

    def test_the_job_s_own_unless_enforcing(self):
        for job_status in (0, 5, 127):
            self.check("", [process(), finding()], job_status, job_status)
            self.check("", [], job_status, job_status)
            self.check("--halt", [], job_status, job_status)
            self.check("--enforce", [process(), finding(severity="warning"), END], job_status,
                       job_status)

    def test_an_error_outranks_all_else(self):
        for flags in ("--enforce", "--halt"):
            self.check(flags, [process(), finding(repaired=True), END], 0, ERRORS)
            self.check(flags, [process(0, 2), finding()], 9, ERRORS)
            self.check(f"{flags} --error-exitcode 3", [process(), finding(), END], 0, 3)

    def test_an_unchecked_process_outranks_the_job_s_status(self):
        for job_status in (0, 5):
            for records in ([], [process(0, 2), END], [process(), gap("no back end"), END],
                            [process(asked="off", checks="off"), END]):
                self.check("--enforce", records, job_status, UNCHECKED)
        self.check("--enforce --checks races", [process(), END], 0, UNCHECKED)

    def test_a_missing_end_matters_only_if_the_job_claims_success(self):
        for records in ([process()], [process(), b'{"rec']):
            self.check("--enforce", records, 0, UNCHECKED)
            self.check("--enforce", records, 5, 5)

    def test_a_rank_that_enforced_by_itself_is_believed(self):
        self.check("--enforce", [process(0, 2), END], ERRORS, ERRORS)
        self.check("--enforce --error-exitcode 3", [], 3, 3)

    def test_no_journal_is_explained(self):
        stderr = self.rmaguard("run", "true").stderr
        for words in ("Checked: nothing", "static binary", "preload lost", "no MPI program"):
            self.assertIn(words, stderr)

    def test_a_command_that_cannot_start(self):
        (self.scratch / "data").touch()
        for command in ("run", "exec"):
            result = self.rmaguard(command, "--enforce", "no-such-launcher", status=127)
            self.assertEqual(result.stderr,
                             "rmaguard: cannot run no-such-launcher: command not found\n")
            result = self.rmaguard(command, self.scratch / "data", status=126)
            self.assertIn("Permission denied", result.stderr)
        self.assertEqual(list(self.work.iterdir()), [])


class Folders(CommandTest):
    def test_the_temporary_folder_is_under_the_working_directory(self):
        job = f"test -d {RUN_FOLDER} && printenv RMAGUARD_OUT"
        self.assertEqual(os.path.dirname(self.rmaguard("run", "sh", "-c", job).stdout),
                         str(self.work))

    def test_removing_it_follows_no_link(self):
        (self.scratch / "kept").touch()
        self.rmaguard("run", "sh", "-c", f"ln -s '{self.scratch}' {RUN_FOLDER}")
        self.assertTrue((self.scratch / "kept").exists())

    def test_out_is_made_kept_and_survives_a_change_of_directory(self):
        out = "new/a b,'c\""
        self.rmaguard("run", "--out", out, "sh", "-c", "cd /; " + self.leaving(process(), END))
        self.assertTrue(self.report(self.work / out)["complete"])

    def test_runs_that_share_a_folder_stay_apart(self):
        job = f"{self.leaving(process(), END)}; echo ready; read line"
        first = self.start("run", "--enforce", "--out", self.out, "sh", "-c", job,
                           stdin=subprocess.PIPE)
        read_until(first.stdout, "ready")
        self.rmaguard("run", "--enforce", "--out", self.out, self.command, "exec", "sh", "-c",
                      self.leaving(process(), finding(), END), status=ERRORS)
        self.finish(first, 0, "\n")

    def test_a_run_inside_another_does_not_take_its_place(self):
        job = (f"{self.leaving(process(), finding(), END)}; "
               f"'{self.command}' run --enforce sh -c \"$0\"")
        self.rmaguard("run", "--out", self.out, "sh", "-c", job, self.leaving(process(), END))
        self.rmaguard("report", "--enforce", self.out, status=ERRORS)
        inner, = self.out.glob("run-*/inner")
        self.rmaguard("report", "--enforce", inner)

    def test_an_unwritable_folder_is_told_before_the_job_starts(self):
        for command in ("run", "exec"):
            for out in ("/dev/null/out", "/proc"):
                result = self.rmaguard(command, "--out", out, "echo", "ran", status=USAGE)
                self.assertIn(out, result.stderr)
                self.assertEqual(result.stdout, "")
        self.assertIn("--out", self.rmaguard("run", "true", cwd="/proc", status=USAGE).stderr)


class Preload(CommandTest):
    def test_ours_comes_first_and_once_and_the_user_s_stays(self):
        for theirs in (OTHER_TOOL, f"{OTHER_TOOL} {LIBRARY}"):
            result = self.rmaguard("run", self.command, "exec", "printenv", "LD_PRELOAD",
                                   env={"LD_PRELOAD": theirs})
            self.assertEqual(result.stdout, f"{LIBRARY}:{OTHER_TOOL}\n")

    def test_address_sanitizer_is_told_to_accept_it(self):
        result = self.rmaguard("run", self.command, "exec", "printenv", "ASAN_OPTIONS",
                               env={"ASAN_OPTIONS": "detect_leaks=0"})
        self.assertEqual(result.stdout, "detect_leaks=0:verify_asan_link_order=0\n")

    def test_a_path_with_a_space_works(self):
        prefix = self.install("my tools")
        self.assertIn(f"{prefix}/lib/librmaguard.so",
                      self.rmaguard("run", "cat", "/proc/self/maps").stdout)

    def test_a_path_with_a_colon_is_explained(self):
        self.install("my:tools")
        self.assertIn("colon", self.rmaguard("run", "true", status=USAGE).stderr)

    def test_a_missing_library_is_named(self):
        prefix = self.install("alone", library=False)
        self.assertIn(f"{prefix}/lib/librmaguard.so",
                      self.rmaguard("run", "true", status=USAGE).stderr)


class Output(CommandTest):
    def test_stdin_and_stdout_belong_to_the_job(self):
        job = self.start("run", "cat", stdin=subprocess.PIPE)
        self.assertEqual(self.finish(job, 0, "input\n").stdout, "input\n")

    def test_notes_need_verbose(self):
        for flags, shown in (("--verbose=no", False), ("--verbose", True)):
            job = self.leaving(process(), finding(severity="note"), END)
            self.assertEqual("note:" in self.rmaguard("run", flags, "sh", "-c", job).stderr, shown)

    def test_a_long_job_s_findings_come_early_and_once(self):
        steps = [self.leaving(process(0, 3), finding(1, repaired=True), END), "read line",
                 self.leaving(process(1, 3), finding(1, 1), count(7, 1), finding(2, 1), END),
                 "read line", self.leaving(process(2, 3), finding(3, 2), END)]
        job = self.start("run", "sh", "-c", "; ".join(steps), stdin=subprocess.PIPE)
        stderr = read_until(job.stderr, "halo.c:1\n")
        print(file=job.stdin, flush=True)
        stderr += read_until(job.stderr, "halo.c:2\n")
        stderr += self.finish(job, 0, "\n").stderr
        self.assertEqual(stderr.count("rmaguard: error:"), 3, stderr)
        self.assertIn(":1 was seen 8 times on ranks 0, 1, and was not always repaired", stderr)
        self.assertIn("3 errors, 0 warnings on 3 ranks", stderr)

    def test_a_finding_that_joins_a_printed_report_is_named(self):
        steps = [self.leaving(process(0, 2), finding(1, cause="7", places="1"), END),
                 "read line",
                 self.leaving(process(1, 2), finding(2, 1, cause="7", places="2"), END)]
        job = self.start("run", "sh", "-c", "; ".join(steps), stdin=subprocess.PIPE)
        read_until(job.stderr, "halo.c:1\n")
        self.assertRegex(self.finish(job, 0, "\n").stderr, r"also: .*halo.c:2\n(.*\n)*.* 1 error,")


if __name__ == "__main__":
    unittest.main()
