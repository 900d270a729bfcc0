"""The numbers in a finding's message, and the cause that its hint names."""
import functools
import json
import re
import tempfile
import unittest
from pathlib import Path

from preload import SETUP
from runner.declarations import Place, Run, SUITE, site_in
from runner.launch import execute
from runner.verdict import Json, place_of

SUBJECT = SUITE / "arguments" / "wording" / "subject.c"
CAUSES = {
    "wrap": r"wrap",
    "size in elements": r"number of 4-byte elements",
    "one too many": r"one element too far",
    "displacement in bytes": r"units of 4 bytes, not bytes",
}


@functools.cache
def run(scenario: str) -> tuple[dict[Place, Json], str]:
    """The findings by the line that they blame, and what the job printed."""
    with tempfile.TemporaryDirectory() as folder:
        job = [*SETUP.launcher(Run()), *SETUP.program(SUBJECT), scenario, "none"]
        outcome = execute([SETUP.command, "run", "--out", "out", "--", *job], Path(folder))
        assert outcome.status == 0, outcome
        report = execute([SETUP.command, "report", "--format", "json", "out"], Path(folder))
    findings = json.loads(report.stdout)["findings"]
    return {place_of(each["sites"][0]): each for each in findings}, outcome.stdout


def finding(scenario: str, label: str) -> Json:
    return run(scenario)[0][site_in(SUBJECT, label, scenario)]


class Arithmetic(unittest.TestCase):
    def assert_says(self, label: str, *phrases: str) -> None:
        for phrase in phrases:
            self.assertRegex(finding("bounds", label)["message"], rf"{re.escape(phrase)}(?!\d)")

    def test_the_example_in_the_manual(self) -> None:
        found = finding("bounds", "size_in_elements")
        manual = (SUITE.parent.parent / "docs" / "arguments.md").read_text()
        self.assertIn(f"error: {found['message']} [out-of-bounds]\n  hint: {found['hint']}\n",
                      manual)

    def test_the_size_and_unit_are_the_target_s(self) -> None:
        self.assert_says("no_likely_cause", "MPI_Put", "rank 1's window", "writes bytes 4000..4019",
                         "displacement 1000 x unit 4", "the window has 400")

    def test_a_datatype_counts_from_its_first_byte_to_its_last(self) -> None:
        self.assert_says("strided", "past the end", "bytes 388..471", "displacement 95 x unit 4")

    def test_bytes_before_the_window(self) -> None:
        self.assert_says("before", "before", "bytes -12..-9", "displacement 2 x unit 4")

    def test_numbers_past_32_bits(self) -> None:
        self.assert_says("size_wrapped", f"bytes {2**32 + 28}..{2**32 + 31}",
                         f"displacement {2**30 + 7}")

    def test_an_overflow_shows_no_wrapped_bytes(self) -> None:
        self.assert_says("overflow", f"{2**62}")
        self.assertNotIn("bytes 0..", finding("bounds", "overflow")["message"])

    def test_a_negative_displacement(self) -> None:
        self.assert_says("negative", "-3")


class Hints(unittest.TestCase):
    def assert_names(self, causes: list[str], label: str, scenario: str = "bounds") -> None:
        hint = finding(scenario, label)["hint"]
        self.assertEqual([name for name, words in CAUSES.items() if re.search(words, hint)],
                         causes, hint)

    def test_a_displacement_that_wrapped(self) -> None:
        self.assert_names(["wrap"], "displacement_wrapped", "wrapped_displacement")

    def test_a_size_that_wrapped(self) -> None:
        self.assert_names(["wrap"], "size_wrapped")

    def test_a_size_in_elements(self) -> None:
        self.assert_names(["size in elements"], "size_in_elements")

    def test_one_element_too_many(self) -> None:
        self.assert_names(["one too many"], "one_too_many")

    def test_a_displacement_in_bytes(self) -> None:
        self.assert_names(["displacement in bytes"], "displacement_in_bytes")

    def test_no_cause_is_made_up(self) -> None:
        for label in "no_likely_cause", "negative", "before", "overflow":
            with self.subTest(label):
                self.assert_names([], label)


class Regions(unittest.TestCase):
    def test_the_message_lists_what_is_attached(self) -> None:
        printed = re.search(r"^pool (\d+)$", run("regions")[1], re.MULTILINE)
        assert printed
        message = finding("regions", "unattached")["message"]
        pool = int(printed[1])
        self.assertIn(f"{pool + 64:#x}..{pool + 87:#x}", message)
        self.assertTrue(message.endswith(f"rank 1 has attached {pool:#x} (32 bytes), "
                                         f"{pool + 128:#x} (16 bytes)"), message)
