"""The runner must fail whenever a report is not exactly what the source declares."""
import tempfile
import unittest
from pathlib import Path

from .declarations import DeclarationError, Scenario, read_scenarios
from .verdict import Json, judge

SOURCE = """SCENARIO(relock) {
    lock(); // site: first
    // expect: error lock-duplicate also=first count=2 ranks=0,1 threads window=first
    lock();
}
"""


def scenarios_of(text: str) -> list[Scenario]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "program.c")
        source.write_text(text)
        return read_scenarios(source)


def site(line: int, thread: int = 0, role: str = "call", file: str = "/src/program.c") -> Json:
    return {"role": role, "call": "lock", "file": file, "line": line, "thread": thread}


WINDOW = site(2, role="window")
FINDING: Json = {"rule": "lock-duplicate", "severity": "error", "repaired": False, "count": 2,
                 "ranks": [0, 1], "sites": [site(4, thread=7), site(2, thread=8), WINDOW]}


def faults(findings: list[Json], status: int = 0, **changes: object) -> str:
    report: Json = {"complete": True, "checks": "rules", "jobs": [{"ranks": 2}],
                    "findings": findings}
    scenario, = scenarios_of(SOURCE)
    return "\n".join(judge(scenario.runs[0], scenario.expectations, status, {**report, **changes}))


class Verdicts(unittest.TestCase):
    def test_declared_finding_passes(self) -> None:
        self.assertEqual(faults([FINDING]), "")

    def test_missing_finding(self) -> None:
        self.assertEqual(faults([]), "missing: error lock-duplicate at program.c:4")

    def test_extra_finding(self) -> None:
        for extra in FINDING, {**FINDING, "rule": "other", "severity": "note"}:
            self.assertIn("not declared", faults([FINDING, extra]))

    def test_misplaced_finding(self) -> None:
        for place in site(3), site(4, file="other.c"):
            self.assertRegex(faults([{**FINDING, "sites": [place]}]), "missing.*\nnot declared")

    def test_wrong_detail(self) -> None:
        details: list[Json] = [
            {"severity": "warning"}, {"repaired": True}, {"count": 3}, {"ranks": [0]},
            {"sites": [site(4, thread=7), site(1, thread=8), WINDOW]},
            {"sites": [site(4, thread=7), site(2, thread=7), WINDOW]},
            {"sites": [site(4, thread=7), site(2, thread=8)]}]
        for detail in details:
            self.assertRegex(faults([{**FINDING, **detail}]), r"\Aerror|\Awarning", detail)

    def test_wrong_status(self) -> None:
        self.assertEqual(faults([FINDING], status=1), "exit status is 1, not 0")

    def test_unchecked_run(self) -> None:
        gaps: list[Json] = [{"complete": False}, {"checks": "off"}, {"jobs": [{"ranks": 1}]}]
        for gap in gaps:
            self.assertIn("not every rank", faults([FINDING], **gap))

    def test_mistyped_declaration_is_refused(self) -> None:
        for line in ("// run: rank=2", "// run: mpi=mpch", "// expect: error",
                     "// expect: error x also=nowhere", "// expect: error x repared"):
            self.assertRaises(DeclarationError, scenarios_of, line)
