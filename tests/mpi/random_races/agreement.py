"""Compares what rmaguard reported on a program with what the oracle found."""
from collections import defaultdict
from dataclasses import dataclass

from .generator import Case
from .oracle import Race
from .program import Spawn, Step


@dataclass
class Finding:
    rule: str
    lines: list[int]  # of its accesses
    message: str
    is_error: bool


def describes(finding: Finding, race: Race, site: dict[Step, int]) -> bool:
    return finding.rule in race.rules and (
        sorted(finding.lines) == sorted([site[race.first.step], site[race.second.step]]))


def tells_of_changed_content(finding: Finding, race: Race, site: dict[Step, int]) -> bool:
    """Such a finding names the operation and its completion, but not the writer."""
    return finding.rule == "origin-buffer-modified" and "changed" in finding.message and any(
        each.role in ("origin", "compare") and site[each.step] in finding.lines
        for each in (race.first, race.second))


def disagreements(case: Case, findings: list[Finding], site: dict[Step, int]) -> list[str]:
    faults = []
    reported: dict[tuple[int, int], int] = defaultdict(int)
    for finding in findings:
        races = [race for race in case.races if describes(finding, race, site)]
        for race in races:
            reported[race.memory] |= race.bytes
        if not races and not any(tells_of_changed_content(finding, race, site)
                                 for race in case.races):
            faults.append(f"false: {finding.rule} at lines {finding.lines}: {finding.message}")
        if not finding.is_error and (case.program.sees_loads or not case.order.all(Spawn)):
            faults.append(f"only a warning: {finding.rule} at lines {finding.lines}")
    for race in case.promised:
        if missed := race.bytes & ~reported[race.memory]:
            faults.append(
                f"missed: {' or '.join(sorted(race.rules))} between the {race.first.role} of line "
                f"{site[race.first.step]} and the {race.second.role} of line "
                f"{site[race.second.step]}, on byte {missed.bit_length() - 1} of rank "
                f"{race.first.rank}'s area {race.first.span.area}")
    return faults
