"""`report --format junit`."""
import unittest
from xml.etree import ElementTree

from journals import END, count, finding, process
from samples import HOSTILE, LEGIBLE, hostile_finding
from support import ERRORS, CommandTest


class JUnit(CommandTest):
    def cases(self, *flags):
        """The run's case and then the findings', once the suite's totals have been checked."""
        status = ERRORS if "--strict" in flags else 0
        text = self.rmaguard("report", "--format", "junit", *flags, self.out, status=status).stdout
        (suite,) = ElementTree.fromstring(text)
        for total, path in [("tests", "testcase"), ("failures", "*/failure"),
                            ("errors", "*/error"), ("skipped", "*/skipped")]:
            self.assertEqual(suite.get(total), str(len(suite.findall(path))), total)
        return list(suite)

    def outcomes(self, *flags):
        return [case[0].tag.replace("system-out", "passed") for case in self.cases(*flags)]

    def test_a_clean_run_passes(self):
        self.write(process(), END)
        self.assertEqual(self.outcomes(), ["passed"])

    def test_a_run_that_was_not_checked_in_full_never_passes(self):
        self.out.mkdir()
        self.assertEqual(self.outcomes(), ["error"])
        self.write(process())
        self.assertEqual(self.outcomes(), ["error"])
        self.assertIn("did not get through MPI_Finalize", self.cases()[0][0].attrib["message"])
        self.write(process(asked="off", checks="off"), END)
        self.assertEqual(self.outcomes(), ["skipped"])

    def test_errors_fail_and_warnings_only_when_strict(self):
        self.write(process(), finding(1, repaired=True), finding(2, suppressed=True),
                   finding(3, severity="warning"), finding(4, severity="note"), END)
        self.assertEqual(self.outcomes(), ["passed", "failure", "skipped", "passed", "passed"])
        self.assertEqual(self.outcomes("--strict"),
                         ["passed", "failure", "skipped", "failure", "passed"])

    def test_a_failure_holds_the_text_report(self):
        self.write(process(), finding(), count(3), END)
        case = self.cases()[1]
        self.assertEqual((case.get("file"), case.get("line")), ("src/halo.c", "88"))
        self.assertEqual(case[0].attrib,
                         {"type": "op-outside-epoch", "message": "put by rank 0 has no epoch"})
        text = self.rmaguard("report", self.out).stdout
        self.assertEqual(case[0].text, text[:text.rindex("rmaguard: 1 error")])

    def test_names_are_distinct_and_outlast_moved_lines(self):
        names = []
        for line in (10, 50):
            self.write(process(), finding(line), finding(line + 1), END)
            names.append([case.get("name") for case in self.cases()])
        self.assertEqual(names[0], names[1])
        self.assertEqual(len(set(names[0])), 3)

    def test_names_stay_text(self):
        self.write(process(), hostile_finding(), {"record": "gap", "reason": HOSTILE}, END)
        run, case = self.cases()
        for text in (run[0].get("message"), case.get("name"), case.get("file"), case[0].get("type"),
                     case[0].get("message"), case[0].text):
            self.assertIn(LEGIBLE, text)


if __name__ == "__main__":
    unittest.main()
