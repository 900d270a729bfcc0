"""The runner must fail whenever a report is not exactly what the source declares."""
import tempfile
import unittest
from pathlib import Path

from .declarations import DeclarationError, Scenario, read_scenarios
from .verdict import Json, judge, judge_stuck, litter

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
DEADLOCK: Json = {**FINDING, "rule": "deadlock"}


def faults(findings: list[Json], status: int = 0, source: str = SOURCE, **changes: object) -> str:
    report: Json = {"complete": True, "checks": "rules", "jobs": [{"ranks": 2}],
                    "findings": findings}
    scenario, = scenarios_of(source)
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

    def test_partners_may_come_in_either_order(self) -> None:
        source = "put(); // site: a\nput(); // site: a\n// expect: error x with=a\nget();\n"
        for lines, passes in (((2, 4), True), ((4, 2), True), ((4, 1), False), ((4, 4), False),
                              ((2, 2), False), ((4,), False), ((1, 4, 2), False)):
            finding = {**FINDING, "rule": "x", "sites": [site(line) for line in lines]}
            self.assertEqual(faults([finding], source=source) == "", passes, lines)

    def test_a_line_may_be_its_own_partner(self) -> None:
        source = "put(); // expect: error lock-duplicate with=itself\n"
        self.assertEqual(faults([{**FINDING, "sites": [site(1), site(1)]}], source=source), "")
        self.assertIn("missing", faults([{**FINDING, "sites": [site(1), site(2)]}], source=source))

    def test_whole_words_of_hint_and_message(self) -> None:
        for name in "hint", "message":
            source = SOURCE.replace("threads", f'{name}="bytes 0..3" threads')
            self.assertEqual(faults([{**FINDING, name: "on bytes 0..3."}], source=source), "")
            for text in "bytes", "bytes 0..31":
                self.assertIn(f"{name} lacks", faults([{**FINDING, name: text}], source=source))

    def test_the_declared_level_must_have_run(self) -> None:
        source = "// run: checks=memory\n"
        self.assertEqual(faults([], source=source, checks="memory"), "")
        self.assertIn("not every rank", faults([], source=source, checks="races"))

    def test_a_job_that_aborts_must_end_early(self) -> None:
        source = "// run: aborts\n"
        self.assertEqual(faults([], 3, source, complete=False), "")
        self.assertEqual(faults([], 0, source, complete=False), "the job did not abort")
        self.assertEqual(faults([], 3, source), "the job did not abort")

    def test_a_run_with_a_gap_must_be_incomplete(self) -> None:
        source = "// run: incomplete\n"
        self.assertEqual(faults([], 67, source, complete=False), "")
        self.assertEqual(faults([], 0, source, complete=False), "exit status is 0, not 67")
        self.assertEqual(faults([], 67, source), "the run counts as complete")

    def test_only_notes_leave_a_scenario_legal(self) -> None:
        for line, is_legal in (("// expect: note x", True), ("// expect: warning x", False),
                               ("// expect: error x optional", False),
                               ("// expect: error x across-hosts", True),
                               ("// run: checks=off", False)):
            scenario, = scenarios_of(line)
            self.assertEqual(scenario.is_legal_in(scenario.runs[0]), is_legal, line)

    def test_wrong_status(self) -> None:
        self.assertEqual(faults([FINDING], status=1), "exit status is 1, not 0")

    def test_unchecked_run(self) -> None:
        gaps: list[Json] = [{"complete": False}, {"checks": "off"}, {"jobs": [{"ranks": 1}]}]
        for gap in gaps:
            self.assertIn("not every rank", faults([FINDING], **gap))

    def test_optional_finding_may_be_absent_but_not_wrong(self) -> None:
        source = SOURCE.replace("threads", "threads optional")
        self.assertEqual(faults([], source=source), "")
        self.assertEqual(faults([FINDING], source=source), "")
        self.assertIn("count is 3", faults([{**FINDING, "count": 3}], source=source))

    def test_optional_expectation_leaves_a_required_one_its_finding(self) -> None:
        source = SOURCE.replace("{", "{ // expect: error lock-duplicate anywhere optional")
        self.assertEqual(faults([FINDING], source=source), "")

    def test_deadlock_must_be_reported_and_end_the_job(self) -> None:
        source = "// run: deadlock\n// expect: error deadlock anywhere optional\n"
        self.assertEqual(faults([DEADLOCK], 66, source, complete=False), "")
        self.assertEqual(faults([DEADLOCK], 0, source), "exit status is 0, not 66")
        self.assertEqual(faults([], 66, source), "no deadlock was reported")

    def test_notes_of_stuck_ranks_must_be_removed(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "out").mkdir()
            self.assertEqual(litter(Path(folder)), [])
            Path(folder, "out/.rmaguard-stuck-1").mkdir()
            self.assertEqual(litter(Path(folder)), ["left behind: out/.rmaguard-stuck-1"])

    def test_mistyped_declaration_is_refused(self) -> None:
        for line in ("// run: rank=2", "// run: mpi=mpch", "// run: halt deadlock",
                     "// expect: error", "// expect: error x also=nowhere",
                     "// expect: error x repared", "// stuck: waiter 0", "// stuck: wait",
                     "// stuck: wait 0 at=nowhere", "// run: checks=race", "// run: halt aborts",
                     "// expect: error x with=nowhere", '// expect: error x hint="a b'):
            self.assertRaises(DeclarationError, scenarios_of, line)


class DeadlockSites(unittest.TestCase):
    SOURCE = """lock(); // site: first
    lock(); // stuck: wait 0,1
    // stuck: holder 1 at=first
    """
    SITES = [{**site(2), "rank": 0}, {**site(2, role="wait"), "rank": 1},
             {**site(1, role="holder"), "rank": 1}, WINDOW]

    def faults(self, **changes: object) -> list[str]:
        scenario, = scenarios_of(self.SOURCE)
        finding: Json = {**DEADLOCK, "sites": self.SITES, **changes}
        return judge_stuck(scenario.stuck, {"findings": [FINDING, finding]})

    def test_declared_sites_pass(self) -> None:
        self.assertEqual(self.faults(), [])

    def test_missing_site(self) -> None:
        self.assertEqual(self.faults(sites=self.SITES[1:]),
                         ["missing: wait of rank 0 at program.c:2"])

    def test_repeated_site(self) -> None:
        self.assertEqual(self.faults(sites=[*self.SITES, self.SITES[2]]),
                         ["not declared: holder of rank 1 at program.c:1"])

    def test_wrong_ranks(self) -> None:
        self.assertRegex("".join(self.faults(ranks=[0])), r"ranks is \[0\], not \[0, 1\]")
