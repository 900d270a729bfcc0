"""Reports over a suite of tests: several runs, tests' names, and rules' severities."""
import json
import shutil
import unittest

import journals
from journals import END, finding, process
from support import ERRORS, UNCHECKED, USAGE, CommandTest


class SeveralRuns(CommandTest):
    def run_with(self, out, number, *records):
        stamp = f"20260102-03040{number}-000001-aaaa"
        journals.write(out / f"run-{stamp}", process(job=stamp), *records, END)
        return out / f"run-{stamp}"

    def merged(self, *arguments, status=0):
        done = self.rmaguard("report", "--format", "json", *arguments, status=status)
        return [(each["sites"][0]["line"], each["count"], each["tests"])
                for each in json.loads(done.stdout)["findings"]]

    def test_folders_and_all_their_runs_are_merged(self):
        other = self.scratch / "other"
        first = self.run_with(self.out, 1, finding(1, test="a"))
        self.run_with(self.out, 2, finding(2))
        self.run_with(other, 3, finding(1, test="b"),
                      {**journals.count(1, 1), "record": "test", "test": "c"})
        self.assertEqual(self.merged(self.out, other), [(1, 1, ["b", "c"]), (2, 1, [])])
        self.assertEqual(self.merged("--all-runs", self.out, first, other, self.out),
                         [(1, 2, ["a", "b", "c"]), (2, 1, [])])
        self.assertIn("\n  test: b, c\n", self.rmaguard("report", other).stdout)
        self.assertIn("absent", self.rmaguard("report", other, "absent", status=USAGE).stderr)

    def test_the_runs_inside_a_run_count(self):
        self.run_with(self.run_folder / "inner", 1, finding(1))
        self.run_with(self.run_folder / "inner", 2)
        self.assertEqual(self.merged("--all-runs", "--enforce", self.out, status=ERRORS),
                         [(1, 1, [])])
        self.assertNotIn("Incomplete", self.rmaguard("report", "--all-runs", self.out).stdout)

    def test_a_clean_run_does_not_make_up_for_an_unchecked_one(self):
        first = self.run_with(self.out, 1)
        self.run_with(self.out, 2)
        self.merged("--all-runs", "--enforce", self.out)
        for name in "launcher-a", "launcher-b":
            (first / name).touch()
        self.merged("--all-runs", "--enforce", self.out, status=UNCHECKED)
        shutil.rmtree(first)
        first.mkdir()
        self.merged("--enforce", self.out)
        self.merged("--all-runs", "--enforce", self.out, status=UNCHECKED)


class TestNames(CommandTest):
    def test_a_plain_test_under_ctest_gets_its_name(self):
        (self.work / "CTestTestfile.cmake").write_text("".join(
            f'add_test([=[{name}]=] sh -c [=[echo "$RMAGUARD_TEST" >{file}]=])\n'
            for name, file in (("halo: 2 ranks", "one"), ("ring", "two"))))
        for command in ["ctest", "-j2"], ["sh", "-c", f"cd / && ctest --test-dir {self.work}"]:
            self.rmaguard("run", "--out", self.out, "--", *command)
            for name, file in ("halo: 2 ranks\n", "one"), ("ring\n", "two"):
                self.assertEqual((self.work / file).read_text(), name)
                (self.work / file).unlink()
        self.assertEqual(list(self.out.glob("*/*")), [])


class Severity(CommandTest):
    def test_report_goes_by_it(self):
        self.write(process(), finding(1), finding(2, rule="win-leaked", severity="note"), END)
        for value, summary, status in [
                ("op-outside-epoch=note", "0 errors, 0 warnings", 0),
                (" Win-Leaked = ERROR ,\r\n", "2 errors, 0 warnings", ERRORS),
                ("*=error,op-*=warning", "1 error, 1 warning", ERRORS)]:
            done = self.rmaguard("report", "--enforce", "--severity", value, self.out,
                                 status=status)
            self.assertIn(summary, done.stdout)

    def test_a_bad_value_starts_no_job(self):
        for value, reason in {"win-leak=error": "did you mean win-leaked?",
                              "win-leaked": "write 'win-leaked=error'",
                              "win-leaked=fatal": "write 'win-leaked=error'",
                              "deadlock=note": "always an error"}.items():
            done = self.rmaguard("run", "--severity", value, "echo", "ran", status=USAGE)
            self.assertIn(reason, done.stderr)
            self.assertEqual(done.stdout, "")


if __name__ == "__main__":
    unittest.main()
