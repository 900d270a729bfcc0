"""No rule without a program that draws it."""
import re
import unittest

from .declarations import SUITE, read_scenarios


class Audit(unittest.TestCase):
    def test_rules_and_expectations_match(self) -> None:
        table = (SUITE.parent.parent / "src/report/rules.h").read_text()
        rules = set(re.findall(r'\bX\([A-Z_]+,[\s\\]+"([a-z-]+)"', table))
        sources = [source for folder in ("rules", "locks", "hybrid")
                   for source in SUITE.glob(f"{folder}/*.c")]
        expected = {expectation.rule for source in sources for scenario in read_scenarios(source)
                    for expectation in scenario.expectations}
        self.assertTrue(rules)
        self.assertEqual(rules, expected)
