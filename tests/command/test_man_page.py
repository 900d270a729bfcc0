"""The man page keeps up with --help."""
import re
import unittest

from support import HERE, CommandTest

SOURCE = (HERE / "../../docs/rmaguard.1").read_text()
PAGE = re.sub(r"\\f[BIR]", "", SOURCE).replace("\\-", "-")


class ManPage(CommandTest):
    def test_both_name_the_same_commands_flags_and_variables(self):
        text = self.rmaguard("--help").stdout
        for pattern, example in ((r"^rmaguard ([a-z]+) ", "run"), (r"--[a-z][a-z-]*", "--enforce"),
                                 (r"RMAGUARD_[A-Z_]+", "RMAGUARD_OUT")):
            with self.subTest(example):
                in_help = set(re.findall(pattern, text, re.MULTILINE))
                self.assertIn(example, in_help)
                self.assertEqual(set(re.findall(pattern, PAGE, re.MULTILINE)), in_help,
                                 "docs/rmaguard.1 is the first set, and --help the second")


if __name__ == "__main__":
    unittest.main()
