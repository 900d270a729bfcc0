"""examples/hashtable: each mistake is blamed on the application's line."""
import json
import re
from unittest import SkipTest

from blame import BlameTest
from preload import SETUP
from runner.declarations import SUITE, Run
from runner.launch import Outcome

ROOT = SUITE.parent.parent
APPLICATION = "examples/hashtable/hashtable.cpp"
MISTAKES = {"unlocked-add": "race-rma", "no-flush": "race-rma", "wrong-owner": "race-rma",
            "past-the-end": "out-of-bounds", "late-lookup": "op-outside-epoch"}


def lines_of(mistake: str) -> list[int]:
    lines = (ROOT / APPLICATION).read_text().splitlines()
    return [number for number, line in enumerate(lines, 1)
            if re.search(f"// mistake:.* {mistake}", line)]


class HashTable(BlameTest):
    def making(self, *mistakes: str, hosts: int = 1) -> Outcome:
        if not (program := SETUP.programs / "hashtable").exists():
            raise SkipTest("no C++ compiler was found")
        return self.run_job([*SETUP.launcher(Run(hosts=hosts)), program, *mistakes],
                            "--strict", "--checks", "races", "--wrappers", "rma/")

    def test_it_is_correct_as_it_stands(self) -> None:
        for hosts in 1, 2:
            outcome = self.making(hosts=hosts)
            self.assert_ends(outcome, 0)
            self.assertEqual(outcome.stdout, "put 4, flush 0\n")

    def test_each_mistake_is_one_report_at_its_line(self) -> None:
        for mistake, rule in MISTAKES.items():
            with self.subTest(mistake):
                if mistake == "late-lookup":
                    self.skip_on("openmpi5", "it accepts the get, so the flush is a second error")
                outcome = self.making(mistake)
                self.assert_ends(outcome, 66)
                self.assert_says(outcome, "^rmaguard: error:")
                (line,) = lines_of(mistake)
                self.assert_says(outcome, rf"\[{rule}\]\n.* at \S*{APPLICATION}:{line}$")
                sarif = json.loads(self.report("--format", "sarif", "--source-root", ROOT))
                (result,) = [each for each in sarif["runs"][0]["results"]
                             if each["level"] == "error"]
                place = result["locations"][0]["physicalLocation"]
                self.assertEqual((place["artifactLocation"]["uri"], place["region"]["startLine"]),
                                 (APPLICATION, line))
