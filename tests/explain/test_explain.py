"""usage: test_explain.py RMAGUARD MPICC..."""
import os
import re
import sys
import unittest

from examples import HERE, compile_examples, examples_of, explain, listed_rules

COMMAND, *COMPILERS = sys.argv[1:]
TEXTS = HERE / "../../tools/rmaguard/explain/explanations"
SEVERITIES = dict(re.findall(r'X\(\w+,[\s\\]*"([\w-]+)",[\s\\]*(\w+),',
                             (HERE / "../../src/report/rules.h").read_text()))


class Command(unittest.TestCase):
    def test_the_list_has_every_rule(self):
        self.assertEqual(listed_rules(COMMAND), list(SEVERITIES))
        self.assertRegex(explain(COMMAND).stdout, r"\nlock-duplicate +error +12\.5\.3\n")

    def test_a_rule_has_its_severity_section_text_and_hint(self):
        result = explain(COMMAND, "Lock-Duplicate")
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        self.assertRegex(result.stdout, r"^lock-duplicate: error \(MPI 5\.0, section 12\.5\.3\)\n")
        self.assertIn("What to do: locks do not nest: unlock first, or keep the lock and "
                      "complete operations with MPI_Win_flush Wrong:",
                      " ".join(result.stdout.split()))

    def test_an_unknown_rule_gets_the_nearest(self):
        for typed, nearest in (("lock-duplicat", "lock-duplicate"), ("bounds", "out-of-bounds"),
                               ("[win_leaked]", "win-leaked"), ("deadlock" * 999, ""), ("", "")):
            result = explain(COMMAND, typed)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn(f"did you mean {nearest}", result.stderr)

    def test_wrong_use_and_help(self):
        for arguments in ("deadlock", "deadlock"), ("--all",):
            result = explain(COMMAND, *arguments)
            self.assertEqual((result.returncode, result.stdout), (2, ""))
            self.assertIn("usage: rmaguard explain [RULE]", result.stderr)
        self.assertIn("rmaguard explain [RULE]", explain(COMMAND, "--help").stdout)


class Texts(unittest.TestCase):
    def test_every_rule_has_a_text_and_every_text_a_rule(self):
        self.assertEqual({path.stem for path in TEXTS.iterdir()}, set(SEVERITIES),
                         "each rule needs tools/rmaguard/explain/explanations/RULE.txt")

    def test_each_is_printed_whole_and_fits_a_terminal(self):
        for path in TEXTS.iterdir():
            with self.subTest(path.stem):
                printed = explain(COMMAND, path.stem).stdout
                for paragraph in path.read_text().split("\n\n"):
                    self.assertIn(paragraph, printed)
                self.assertEqual([line for line in printed.splitlines() if len(line) > 80], [])

    def test_each_has_two_examples_that_compile(self):
        examples = []
        for rule, severity in SEVERITIES.items():
            pair = examples_of(COMMAND, rule)
            with self.subTest(rule):
                self.assertEqual([example.heading for example in pair],
                                 ["Noted", "Not noted"] if severity == "NOTE"
                                 else ["Wrong", "Right"])
            examples += pair
        for mpicc in COMPILERS:
            compile_examples(examples, mpicc, "-c", "-o", os.devnull)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
