"""Compares a JSON report and an exit status with what was declared."""
import re
from collections import Counter
from pathlib import Path
from typing import Any

from .declarations import Expectation, Place, Run, Stuck

Json = dict[str, Any]
STATUS_ERRORS, STATUS_UNCHECKED = 66, 67


def place_of(site: Json) -> Place:
    return Place(Path(site["file"] or site["module"] or "?").name, site["line"] or 0)


def describe(finding: Json) -> str:
    return f"{finding['severity']} {finding['rule']} at {place_of(finding['sites'][0])}"


def merge_callers(findings: list[Json]) -> list[Json]:
    """Findings are declared by their places, so those that differ only in callers count as one."""
    merged: dict[object, Json] = {}
    for each in findings:
        places = sorted((site["call"] or "", site["module"] or "", site["function"] or "",
                         site["file"] or site["offset"], site["line"] or 0)
                        for site in each["sites"] if site["role"] != "window")
        first = merged.setdefault((each["rule"], each["severity"], each["repaired"], *places), each)
        if first is not each:
            first["count"] += each["count"]
            first["ranks"] = sorted({*first["ranks"], *each["ranks"]})
    return list(merged.values())


def is_in_place(expected: Expectation, finding: Json) -> bool:
    first, *second = map(place_of, finding["sites"][:2])
    if expected.partner is None:
        return expected.at in (None, first)
    return any(expected.at in (None, one) and expected.partner == other
               for place in second for one, other in ((first, place), (place, first)))


def differences(expected: Expectation, finding: Json) -> list[str]:
    sites = finding["sites"]
    others = [place_of(site) for site in sites[1:] if site["role"] != "window"]
    threads = {site.get("thread") for site in sites[:2]} - {None}
    details = [
        ("severity", expected.severity, finding["severity"]),
        ("repaired", expected.repaired, finding["repaired"]),
        ("call", expected.call, sites[0]["call"]),
        ("count", expected.count, finding["count"]),
        ("ranks", expected.ranks, finding["ranks"]),
        ("number of threads named", 2 if expected.threads else None, len(threads)),
        ("window", expected.window, place_of(sites[-1]) if sites[-1]["role"] == "window" else None),
    ]
    wrong = [f"{name} is {actual}, not {wanted}" for name, wanted, actual in details
             if wanted is not None and wanted != actual]
    wrong += [f"{name} lacks '{words}': {finding[name]}"
              for name, words in (("hint", expected.hint), ("message", expected.message))
              if words and not re.search(rf"(?<!\w){re.escape(words)}(?!\w)", finding[name])]
    return wrong + [f"no other site is {place}" for place in expected.also if place not in others]


def judge_findings(expectations: list[Expectation], findings: list[Json]) -> list[str]:
    """Each expectation takes one finding, or with `several` all it can. None may be left."""
    faults, left = [], list(findings)
    for expected in sorted(expectations, key=lambda each: (each.several, each.optional)):
        candidates = [each for each in left if each["rule"] == expected.rule
                      and is_in_place(expected, each)]
        if not candidates:
            if not expected.optional:
                faults.append(f"missing: {expected.severity} {expected.rule} at {expected.at}"
                              + (f" with {expected.partner}" if expected.partner else ""))
            continue
        if expected.several:  # Another expectation may be for those of another severity.
            candidates = [each for each in candidates
                          if each["severity"] == expected.severity] or candidates
        closest = min(candidates, key=lambda each: len(differences(expected, each)))
        for taken in candidates if expected.several else [closest]:
            left.remove(taken)
            faults += [f"{describe(taken)}: {wrong}" for wrong in differences(expected, taken)]
    # Which workarounds a program draws depends on its library, and which assumptions on timing.
    return faults + [f"not declared: {describe(finding)}" for finding in left
                     if finding["rule"] not in ("library-workaround", "order-assumed")]


def judge_stuck(declared: list[Stuck], report: Json) -> list[str]:
    """If a deadlock's sites are declared, it must have just those, and blame those who wait."""
    faults = []
    for finding in report["findings"]:
        if not declared or finding["rule"] != "deadlock":
            continue
        blamed, *others = finding["sites"]
        found = Counter(Stuck(site["role"], site["rank"], place_of(site))
                        for site in [{**blamed, "role": "wait"}, *others]
                        if site["role"] not in ("window", "epoch"))
        faults += [f"missing: {each}" for each in Counter(declared) - found]
        faults += [f"not declared: {each}" for each in found - Counter(declared)]
        waiting = sorted({each.rank for each in declared if each.role == "wait"})
        if finding["ranks"] != waiting:
            faults.append(f"{describe(finding)}: ranks is {finding['ranks']}, not {waiting}")
    return faults


def litter(folder: Path) -> list[str]:
    """Stuck ranks must remove the folder in which they compared notes."""
    return [f"left behind: {each.relative_to(folder)}"
            for each in sorted(folder.rglob(".rmaguard-stuck-*"))]


def judge(run: Run, expectations: list[Expectation], status: int, report: Json) -> list[str]:
    faults = judge_findings(expectations, report["findings"])
    ends_early = run.halt or run.deadlock or run.aborts
    is_enforced = all(each.severity != "error" for each in expectations)
    wanted = (STATUS_ERRORS if ends_early
              else STATUS_UNCHECKED if run.incomplete and is_enforced else 0)
    if run.aborts:  # Launchers differ in the status that they pass on.
        faults += ["the job did not abort"] * (status == 0 or report["complete"])
    elif status != wanted:
        faults.append(f"exit status is {status}, not {wanted}")
    if run.deadlock and all(each["rule"] != "deadlock" for each in report["findings"]):
        faults.append("no deadlock was reported")
    whole = report["complete"] and [job["ranks"] for job in report["jobs"]] == [run.ranks]
    if run.incomplete:
        faults += ["the run counts as complete"] * report["complete"]
    elif not ends_early and not (whole and report["checks"] == run.checks):
        faults.append("not every rank was checked to its end")
    return faults
