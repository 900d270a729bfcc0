"""Runs random programs under rmaguard, many to a job. Exits 0, 1 on a disagreement, or 77."""
import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path
from unittest import SkipTest

from runner.declarations import SUITE, Run
from runner.launch import SKIPPED, Command, Hang, Outcome, Setup, execute

from .agreement import Finding, disagreements
from .generator import Case, generate
from .program import Setting
from .source import Source

SOURCE = "programs.c"
INVITED = "atomic-misaligned"  # by accumulates whose element boundaries are meant to differ


class Failure(Exception):
    pass


def must(command: Command, folder: Path) -> Outcome:
    outcome = execute(command, folder)
    if outcome.status == SKIPPED:
        raise SkipTest(outcome.stderr.partition("\n")[0])
    if outcome.status:
        raise Failure(f"{command[0]}: {outcome}")
    return outcome


def build(setup: Setup, setting: Setting, source: Source, folder: Path) -> None:
    (folder / SOURCE).write_text("\n".join(source.lines))
    feeding = ["-fsanitize=thread"] * setting.touches
    must([setup.mpicc, "-O0", "-g", "-w", *feeding, f"-I{SUITE}", "-c", SOURCE], folder)
    must([setup.mpicc, setup.run_path, *feeding, "-o", "programs", "programs.o",
          "-Wl,--whole-archive", setup.programs / "librandom-races.a", "-Wl,--no-whole-archive",
          "-pthread", "-ldl", *os.environ.get("LDFLAGS", "").split()], folder)


def findings_of(setup: Setup, setting: Setting, steps: int, folder: Path) -> list[Finding]:
    (folder / "turns").write_bytes(bytes(steps))
    launcher = setup.launcher(Run(ranks=setting.ranks, hosts=setting.hosts))
    level = "memory" if setting.touches else "races"
    must([setup.command, "run", "--checks", level, "--out", "out", "--", *launcher,
          folder / "programs", folder / "turns"], folder)
    report = json.loads(must([setup.command, "report", "--format", "json", "--verbose", "out"],
                             folder).stdout)
    if not report["complete"] or report["capped_ranks"] or report["checks"] != level:
        raise Failure("the job was not checked in full")
    return [Finding(each["rule"], [site["line"] for site in each["sites"]
                                   if (site["file"] or "").endswith(SOURCE)],
                    each["message"], each["severity"] == "error")
            for each in report["findings"]
            if each["severity"] != "note" and each["rule"] != INVITED]


def kind_of(case: Case) -> str:
    return "racy" if case.promised else "racy but for assumed order" if case.races else "race-free"


def run_job(setup: Setup, setting: Setting, seeds: range, folder: Path) -> Counter[str]:
    cases = [generate(seed, setting) for seed in seeds]
    source = Source(cases, setting)
    build(setup, setting, source, folder)
    findings = findings_of(setup, setting, sum(len(case.program.steps) for case in cases), folder)
    tally = Counter(map(kind_of, cases))
    for case in cases:
        seed = case.program.seed
        own = [each for each in findings if each.lines and each.lines[0] in source.lines_of[seed]]
        findings = [each for each in findings if each not in own]
        if faults := disagreements(case, own, source.site):
            tally["FAILED"] += 1
            print(f"FAILED: seed {seed}, {setting}", *faults,
                  *(f"reported: {each.rule} at lines {each.lines}" for each in own),
                  *source.listing(seed), sep="\n  ", flush=True)
    if findings:
        raise Failure(f"findings outside the programs: {findings}")
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(prog="random_races", description=__doc__)
    parser.add_argument("programs", type=Path, help="BUILD/tests/mpi/FAMILY")
    parser.add_argument("--ranks", type=int, default=4, choices=[2, 3, 4], help="of the job")
    parser.add_argument("--hosts", type=int, default=1, choices=[1, 2])
    parser.add_argument("--threads", action="store_true", help="give the programs threads")
    parser.add_argument("--memory", action="store_true",
                        help="give them loads and stores, and check at the memory level")
    parser.add_argument("--seeds", type=int, default=12, help="how many, unless SEEDS is set")
    parser.add_argument("--per-job", type=int, default=50, metavar="N", help="programs in a job")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="leave each job's files there")
    options = parser.parse_args()
    if options.ranks % options.hosts:
        parser.error("each host needs the same number of ranks")
    setup = Setup.load(options.programs)
    loses_wildcards = options.hosts > 1 and setup.is_one_of(["mpich5", "mvapich4"])
    setting = Setting(options.ranks, options.hosts, setup.family, options.memory, options.threads,
                      has_wildcards=not loses_wildcards)
    first = int(os.environ.get("FIRST_SEED", 0))
    seeds = range(first, first + int(os.environ.get("SEEDS", options.seeds)))
    tally: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for start in range(0, len(seeds), options.per_job):
            some = seeds[start:start + options.per_job]
            (options.keep or Path(scratch)).mkdir(exist_ok=True)
            folder = Path(tempfile.mkdtemp(prefix=f"{some[0]}-", dir=options.keep or scratch))
            try:
                tally += run_job(setup, setting, some, folder.resolve())
            except (Failure, Hang) as failure:
                tally["FAILED"] += 1
                print(f"FAILED: seeds {some[0]} to {some[-1]}, {setting}: {failure}", flush=True)
            except SkipTest as reason:
                print(f"skipped: {reason}")
                return SKIPPED
    print(", ".join(f"{count} {kind}" for kind, count in sorted(tally.items())))
    return int("FAILED" in tally)


if __name__ == "__main__":
    sys.exit(main())
