"""No rule without a program that draws it."""
import re
import unittest

from .declarations import SUITE, read_scenarios


class Audit(unittest.TestCase):
    def test_rules_and_expectations_match(self) -> None:
        table = (SUITE.parent.parent / "src/report/rules.h").read_text()
        rules = set(re.findall(r'\bX\([A-Z_]+,[\s\\]+"([a-z-]+)"', table))
        sources = [source for folder in ("rules", "locks", "hybrid", "shared", "matching", "hangs",
                                         "arguments", "lifetime", "faults", "races", "memory")
                   for source in SUITE.glob(f"{folder}/*.c")]
        expected = {expectation.rule for source in sources for scenario in read_scenarios(source)
                    for expectation in scenario.expectations}
        self.assertTrue(rules)
        self.assertEqual(rules, expected)

    def test_the_manual_calls_no_checked_rule_unchecked(self) -> None:
        table = (SUITE.parent.parent / "src/report/rules.h").read_text()
        manual = (SUITE.parent.parent / "docs/rules.md").read_text().split("## Not checked")[1]
        rows = re.findall(r"^\| `([a-z-]+)` \| [\d., ]+ \| [^|]+ \| [^|]+ \|$", manual, re.M)
        self.assertEqual(len(rows), manual.count("\n| `"), "each needs a section and a reason")
        self.assertTrue(rows)
        self.assertEqual([rule for rule in rows if f'"{rule}"' in table], [])

    def test_the_manual_lists_each_rule_as_the_table_has_it(self) -> None:
        table = (SUITE.parent.parent / "src/report/rules.h").read_text().replace("\\\n", "")
        rules = re.findall(r'\bX\([A-Z_]+,\s+"([a-z-]+)",\s+(\w+),\s+"([^"]+)"', table)
        manual = (SUITE.parent.parent / "docs/rules.md").read_text()
        listed = re.findall(r"^\| `([a-z-]+)` \| (\w+) \| ([^|]+) \|", manual, re.MULTILINE)
        self.assertEqual(listed, [(rule, kind.lower(), section) for rule, kind, section in rules])
