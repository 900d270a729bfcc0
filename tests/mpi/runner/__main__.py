"""Runs the scenarios of one test program on one MPI. Exits 0, 1, or 77 if any was skipped."""
import argparse
import json
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from unittest import SkipTest

from .declarations import LEVELS, DeclarationError, Run, Scenario, read_scenarios
from .launch import SKIPPED, Command, Hang, Outcome, Setup, execute
from .verdict import judge, judge_stuck, litter, merge_callers


def run_job(job: Command, folder: Path) -> Outcome:
    outcome = execute(job, folder)
    if outcome.status == SKIPPED:
        raise SkipTest(outcome.stderr.partition("\n")[0])
    return outcome


def faults_of(setup: Setup, job: Command, scenario: Scenario, run: Run, folder: Path) -> list[str]:
    expectations = scenario.expected_in(run)
    flags = ["--out", "out", "--fixups", run.fixups, "--checks", run.checks]
    if run.race_memory:
        flags += ["--race-memory", str(run.race_memory)]
    if run.checks == "races":  # What sampling finds in other erroneous scenarios is up to chance.
        flags += ["--sample", "50" if run.sampled or scenario.is_legal_in(run) else "0"]
    if run.halt:
        flags.append("--halt")
    elif not run.deadlock and run.checks != "off" and all(
            each.severity != "error" for each in expectations):
        flags.append("--enforce")  # not beside an error, whose status would hide the program's
    outcome = run_job([setup.command, "run", *flags, "--", *job], folder)
    report = execute([setup.command, "report", "--format", "json", "--verbose", "out"], folder)
    if report.status != 0:
        return [f"no report: {report.stderr}", str(outcome)]
    content = json.loads(report.stdout)
    if run.sampled and run.checks == "races" and content["sampled"]["reason"]:
        raise SkipTest(content["sampled"]["reason"])
    content["findings"] = merge_callers(content["findings"])
    faults = [*judge(run, expectations, outcome.status, content),
              *judge_stuck(scenario.stuck, content),
              *([] if run.aborts else litter(folder))]  # A killed rank cannot tidy up.
    return faults and [*faults, str(outcome)]


def native_faults_of(job: Command, scenario: Scenario, run: Run, folder: Path) -> list[str]:
    if scenario.expected_in(run) or run.checks == "off":
        raise SkipTest("needs rmaguard")
    outcome = run_job(job, folder)
    return [str(outcome)] if outcome.status else []


def try_run(setup: Setup, source: Path, scenario: Scenario, run: Run, native: bool) -> str:
    started = time.monotonic()
    try:
        for skip in scenario.skips_of(run):
            if setup.is_one_of(skip.libraries) and not native:
                raise SkipTest(skip.reason)
        job = [*setup.launcher(run), *setup.stack_limit(run), *setup.program(source),
               scenario.name, run.window]
        for _ in range(2):
            with tempfile.TemporaryDirectory() as folder:
                remarks = (native_faults_of(job, scenario, run, Path(folder)) if native
                           else faults_of(setup, job, scenario, run, Path(folder)))
            # Two flags' addresses may hash to one clock, which hides a race, as the report says.
            if not (run.hosts > 1 and remarks and "share a clock" in remarks[-1]):
                break
        result = "FAILED" if remarks else "passed"
    except Hang as hang:
        result, remarks = "FAILED", [str(hang)]
    except SkipTest as reason:
        result, remarks = "skipped", [str(reason)]
    heading = f"{result}: {scenario.name} [{run.words}] {time.monotonic() - started:.1f} s"
    print("\n  ".join([heading, *remarks]) + "\n", end="", flush=True)  # whole, beside other runs
    return result


def main() -> int:
    parser = argparse.ArgumentParser(prog="runner", description=__doc__)
    parser.add_argument("--native", action="store_true",
                        help="run the legal scenarios without rmaguard, to test the test")
    parser.add_argument("--checks", choices=LEVELS[1:],
                        help="run only the legal scenarios, and at this level")
    parser.add_argument("--stack", type=int, metavar="KIB", help="limit each thread's stack")
    parser.add_argument("--shm", type=int, metavar="MIB", help="give each host a small /dev/shm")
    parser.add_argument("--window", metavar="KIND", help="in place of each run's own")
    parser.add_argument("--fixups", metavar="LIST", default="all",
                        help="for the runs that name none")
    parser.add_argument("--variant", metavar="NAME", help="run the build PROGRAM-NAME")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="run N jobs at a time")
    parser.add_argument("programs", type=Path, help="BUILD/tests/mpi/FAMILY")
    parser.add_argument("source", type=Path)
    parser.add_argument("scenario", nargs="*", help="default: all")
    options = parser.parse_args()
    setup, source = Setup.load(options.programs), options.source.resolve()
    try:
        scenarios = {each.name: each for each in read_scenarios(source)}
    except DeclarationError as error:
        parser.error(str(error))
    if unknown := set(options.scenario) - set(scenarios):
        parser.error(f"{source.name} has no scenario {unknown.pop()}")
    raised_level = options.checks if options.checks != "rules" else None
    runs = [(scenarios[name], replace(run, window=options.window or run.window,
                                      fixups=options.fixups if run.fixups == "all" else run.fixups,
                                      checks=raised_level or run.checks,
                                      stack=options.stack or run.stack, shm=options.shm or run.shm))
            for name in options.scenario or scenarios
            for run in scenarios[name].runs if run.mpi in (None, setup.family)
            and (not options.checks or scenarios[name].is_legal_in(run))]
    built_as = source.with_stem(f"{source.stem}-{options.variant}") if options.variant else source

    def attempt(job: tuple[Scenario, Run]) -> str:
        return try_run(setup, built_as, *job, options.native)

    # A job on the main thread is stopped by an interrupt; one on the pool runs to its end.
    with ThreadPoolExecutor(options.jobs) as pool:
        results = set(pool.map(attempt, runs) if options.jobs > 1 else map(attempt, runs))
    if not results:
        print(f"skipped: no {'legal ' * bool(options.checks)}run is for {setup.family}")
    return 1 if "FAILED" in results else 0 if results == {"passed"} else SKIPPED


if __name__ == "__main__":
    sys.exit(main())
