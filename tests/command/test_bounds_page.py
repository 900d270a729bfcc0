"""The manual lists every bound of src/report/limits.h, with its value."""
import re
import unittest

from support import HERE


class BoundsPage(unittest.TestCase):
    def test_both_have_the_same_rows(self):
        header = (HERE / "../../src/report/limits.h").read_text().replace("\\\n", "")
        rows = re.findall(r'X\([A-Z_]+,\s+(\d+),\s+"([^"]+)",\s+"([^"]+)"\)', header)
        self.assertEqual(len(rows), len(re.findall(r"\bX\([A-Z_]+,", header)))
        reasons = [f"{before} {int(bound):,} {after}" for bound, before, after in rows]
        page = (HERE / "../../docs/limits.md").read_text().split("## Bounds")[1].split("\n## ")[0]
        listed = [cell[0].lower() + cell[1:] for cell in re.findall(r"^\| (.*?) \|", page, re.M)]
        self.assertTrue(reasons)
        self.assertEqual(listed[1:], reasons)


if __name__ == "__main__":
    unittest.main()
