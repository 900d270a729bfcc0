"""Suppression files: what they accept, how they may be spelt, and the one `report` writes."""
import json
import os
import unittest

from journals import END, behind, finding, frame, process, site
from support import ERRORS, HERE, USAGE, CommandTest

SAMPLE = (HERE / "format-1" / "accepted.supp").read_text()
STRIPPED = {"file": None, "line": None, "function": None, "source": None, "module": "libold.so.2"}
ONE_FOR_EACH_ENTRY = [
    finding(1),
    finding(2, rule="flush-outside-passive", sites=[site(2) | STRIPPED]),
    finding(3, rule="out-of-bounds", window="ghost cells"),
    finding(4, rule="type-mismatch", sites=[site(4, source='MPI_Put(a[0], "#", 1);')]),
]


class SuppressionTest(CommandTest):
    def applying(self, text, *flags, status=0):
        path = self.work / "accepted.supp"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.rmaguard("report", "--suppressions", path.name, *flags, self.out, status=status)

    def left_by(self, text):
        """The lines of the findings that are not accepted."""
        report = json.loads(self.applying(text, "--format", "json").stdout)
        return [each["sites"][0]["line"] for each in report["findings"]]


class Matching(SuppressionTest):
    def test_the_sample_of_format_1(self):
        self.write(process(), *ONE_FOR_EACH_ENTRY, END)
        self.assertRegex(self.applying(SAMPLE, "--enforce").stdout,
                         r"\Armaguard: 0 errors.* 4 suppressed\.\n\Z")

    def test_every_condition_has_to_hold(self):
        self.write(process(), finding(1, window="halo"), END)
        for text in ("out-of-bounds", "* function=exch", "* function=main", "* file=lo.c",
                     "* library=hal", "* window=hal", "* source=MPI_Get*", '* window=""',
                     "* function=exchange window=other"):
            with self.subTest(text):
                self.assertEqual(self.left_by(text), [1])
        for text in ("*", "OP-*", "* file=halo.c", "* library=halo", "* window=h?l[a-z]"):
            with self.subTest(text):
                self.assertEqual(self.left_by(text), [])

    def test_a_finding_is_accepted_only_on_all_its_windows(self):
        other = {"record": "window", "fingerprint": finding(1)["fingerprint"], "window": "new"}
        self.write(process(), finding(1, window="old"), other, END)
        self.assertEqual(self.left_by("* window=old"), [1])
        self.assertEqual(self.left_by("* window=old\n* window=new"), [])
        self.write(process(), finding(1, window="old"), {**other, "window": None}, END)
        self.assertEqual(self.left_by("* window=?*"), [1])

    def test_the_other_site_counts_only_for_another_thread_or_rank(self):
        opener = site(5, role="epoch", function="setup")
        self.write(process(), finding(1, sites=[site(1), opener]),
                   finding(2, sites=[site(2, thread=7), {**opener, "thread": 8}]),
                   finding(3, sites=[site(3), {**opener, "rank": 1}]), END)
        self.assertEqual(self.left_by("* function=setup"), [1])

    def test_a_deadlock_cannot_be_accepted(self):
        self.write(process(), finding(1, rule="deadlock"), END)
        self.applying("*", "--enforce", status=ERRORS)

    def test_the_ranks_verdict_stands_unless_a_file_is_given(self):
        self.write(process(0, 2), finding(1, suppressed=True), finding(2, suppressed=True), END)
        self.write(process(1, 2), finding(2, rank=1), END)
        report = self.report()
        self.assertEqual([len(report[kind]) for kind in ("findings", "suppressed")], [1, 1])
        self.assertEqual(self.left_by(""), [1, 2])

    def test_unused_entries_are_listed(self):
        self.write(process(), ONE_FOR_EACH_ENTRY[0], ONE_FOR_EACH_ENTRY[2], END)
        self.assertIn("2 unused suppressions in accepted.supp, on lines 4, 6",
                      self.applying(SAMPLE).stderr)
        report = json.loads(self.applying(SAMPLE, "--format", "json").stdout)
        self.assertEqual(report["unused_suppressions"][0],
                         {"file": "accepted.supp", "line": 4, "text": "flush-* library=libold.so*"})

    def test_an_unused_entry_s_odd_bytes_are_spelled_out(self):
        self.write(process(), END)
        report = json.loads(self.applying(b"* file=caf\xe9\x1b", "--format", "json").stdout)
        self.assertEqual(report["unused_suppressions"][0]["text"], r"* file=caf\xe9\x1b")

    def test_run_applies_them_and_hands_on_a_full_path(self):
        (self.work / "accepted.supp").write_text(SAMPLE)
        job = f'{self.leaving(process(), finding(1), END)}; cd /; test -r "$RMAGUARD_SUPPRESSIONS"'
        self.rmaguard("run", "--enforce", "--suppressions", "accepted.supp", "sh", "-c", job)

    def test_strict_fails_on_a_warning_that_is_not_accepted(self):
        self.write(process(), finding(1, severity="warning"), finding(2, severity="note"), END)
        self.applying("", "--enforce")
        self.applying("", "--strict", status=ERRORS)
        self.applying("* file=halo.c", "--strict")


class Callers(SuppressionTest):
    def setUp(self):
        super().setUp()
        self.write(process(), behind(1, ["solve", "main"]), behind(2, ["save", "main"]),
                   behind(3, ["solve", "retry", "main"]),
                   behind(4, ["solve", "main"], ["save", "main"]), END)

    def left_by(self, text):
        report = json.loads(self.applying(text, "--format", "json").stdout)
        return sorted(int(each["message"]) for each in report["findings"])

    def test_callers_are_named_from_the_inside_out(self):
        for text, left in {
            "* caller=solve": [2], "* caller=exchange": [1, 2, 3, 4], "* caller=app.c": [],
            "* caller=solve caller=main": [2], "* caller=main caller=solve": [1, 2, 3, 4],
            "* caller=s* callers=3": [1, 2, 4], "* caller=* caller-source=retry*": [1, 2, 4],
            "* caller=save with caller=solve": [1, 2, 3],
            "* caller=save with caller=save": [1, 2, 3, 4],
        }.items():
            with self.subTest(text):
                self.assertEqual(self.left_by(text), left)

    def test_the_sample_of_format_2(self):
        self.assertEqual(self.left_by((HERE / "format-2" / "accepted.supp").read_bytes()), [3])

    def test_format_1_knows_no_callers(self):
        self.assertEqual(self.left_by("format 1\n* function=exchange"), [])
        said = self.applying("format 1\n* caller=a", status=USAGE).stderr
        self.assertIn("needs 'format 2'", said)

    def test_a_baseline_holds_when_lines_move_but_not_for_other_callers(self):
        text = self.rmaguard("report", "--format", "suppressions", self.out).stdout
        unknown = behind(5, ["save", "main"], [])
        unknown["sites"][1]["lacks_callers"] = True
        self.write(process(), behind(1, ["solve", "main"], shift=10),
                   behind(2, ["save", "main"], ["solve", "main"], shift=10), unknown,
                   behind(6, ["load", "main"]), behind(7, ["save", "retry", "main"]),
                   behind(8, ["save", "main"], ["load", "main"]), behind(9, []), END)
        self.assertEqual(self.left_by(text), [6, 7, 8, 9])

    def test_a_side_without_callers_does_not_admit_a_new_caller(self):
        old, new = behind(1, ["solve", "main"], []), behind(2, ["load", "main"], [])
        old["sites"][1]["lacks_callers"] = new["sites"][1]["lacks_callers"] = True
        self.write(process(), old, END)
        text = self.rmaguard("report", "--format", "suppressions", self.out).stdout
        self.write(process(), old, new, END)
        self.assertEqual(self.left_by(text), [2])


class Spelling(SuppressionTest):
    def test_what_editors_do_changes_nothing(self):
        self.write(process(), *ONE_FOR_EACH_ENTRY, finding(5, rule="rank-invalid"), END)
        for name, text in {
            "CRLF": SAMPLE.replace("\n", "\r\n"),
            "CR": SAMPLE.replace("\n", "\r"),
            "byte-order mark": "\ufeff" + SAMPLE,
            "tabs": SAMPLE.replace(" file", "\tfile").replace("* window", "*\t\twindow"),
            "stray spaces": SAMPLE.replace("\n", " \t\n\n  ").replace("=", " = "),
            "no-break space": SAMPLE.replace(" library", "\u00a0library"),
            "capitals": SAMPLE.replace("function", "Function").replace("flush", "FLUSH"),
            "no last newline": SAMPLE.rstrip(),
            "no format line": SAMPLE.replace("format 1", ""),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.left_by(text), [5])

    def test_a_bad_line_is_named(self):
        self.write(process(), END)
        for line, reason in {
            "op-outside-epok": "'op-outside-epok' is no rule",
            "function=main": "is no rule",
            "* func=main": "'func' is no condition",
            "* window=ghost cells": "'cells' is no condition",
            "* function": "'function' is no condition",
            "* function=": "function= has no value",
            '* window="ghost': "the quote after window= is not closed",
            "* file=a file=b": "file= is given twice",
            "* caller-source=x": "right after a caller=",
            "* callers=main": "callers= takes a number",
            "* file=a with file=b with": "with is given twice",
            "* " + "caller=a " * 200: "at most 128 conditions",
            "format 3": "has format 3",
            "format one": "takes a number",
        }.items():
            with self.subTest(line):
                said = self.applying(f"# fine\r\n*\r\n{line}\r\n", status=USAGE).stderr
                self.assertRegex(said, r"\Armaguard: accepted\.supp:3: .*\n\Z")
                self.assertIn(reason, said)
        self.assertIn("UTF-16", self.applying(SAMPLE.encode("utf-16"), status=USAGE).stderr)

    def test_a_file_that_cannot_be_read_starts_no_job(self):
        os.mkfifo(self.work / "fifo")
        for command in ("run", "exec"):
            for path, reason in (("absent.supp", "No such file"), (".", "Is a directory"),
                                 ("fifo", "not a pipe")):
                job = self.rmaguard(command, "--suppressions", path, "echo", "ran", status=USAGE)
                self.assertIn(reason, job.stderr)
                self.assertEqual(job.stdout, "")


class Baseline(SuppressionTest):
    def baseline(self, *flags):
        return self.rmaguard("report", "--format", "suppressions", *flags, self.out).stdout

    def test_it_accepts_today_s_findings_whatever_their_names_hold(self):
        odd = site(5, function='operator[] "a\\b" #*\n\u00e9\u00a0', file="/x y/z?.c", source="")
        self.write(process(), *ONE_FOR_EACH_ENTRY, finding(5, sites=[odd]), finding(6, sites=[]),
                   END)
        done = self.applying(self.baseline(), "--strict")
        self.assertIn("6 suppressed", done.stdout)
        self.assertEqual(done.stderr, "")

    def test_it_accepts_every_instance_of_a_template(self):
        def calling(function):
            return finding(1, sites=[site(1, function=function)])
        for first, second in (("Halo<pair<int, int> >::put<2>", "Halo<double>::put<3>"),
                              ("operator<< <int>", "operator<< <long>")):
            self.write(process(), calling(first), END)
            text = self.baseline()
            self.write(process(), calling(second), END)
            self.assertEqual(self.left_by(text), [])
            self.write(process(), calling("Halo<int>::get<2>"), END)
            self.assertEqual(self.left_by(text), [1])

    def test_it_holds_in_another_build_folder(self):
        path = f"{self.work}/build/debug/../../src/x.c"
        self.write(process(), finding(1, sites=[site(1, file=path)]), END)
        self.assertIn(" file=src/x.c ", self.baseline())

    def test_it_holds_when_lines_and_the_checkout_move_but_not_for_a_new_mistake(self):
        self.write(process(), finding(1, sites=[site(1, file=f"{self.work}/src/halo.c")]),
                   finding(2, severity="note", rule="win-leaked"), END)
        text = self.baseline()
        self.assertEqual(text.splitlines()[1:], [
            "format 2",
            "op-outside-epoch file=src/halo.c function=exchange source=MPI_Put(edge);"])
        moved = {**frame(40), "file": "/elsewhere/src/halo.c"}
        self.write(process(), finding(40, sites=[site(40) | moved]),
                   finding(41, sites=[site(41, source="MPI_Put(corner);")]), END)
        self.assertEqual(self.left_by(text), [41])


if __name__ == "__main__":
    unittest.main()
