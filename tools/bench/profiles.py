"""What --profile costs, and whether its advice helps."""
import json
import subprocess
from dataclasses import replace
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

from jobs import Bench, Job, run
from tables import ratio, row, table

CALLS = {"put": 2, "get": 2, "fetch-add": 2, "lock": 3, "fence": 2}  # in one round of each case
ADVICE = ("flush-per-operation", "flush-of-nothing", "flush-all-for-one-target",
          "lock-per-operation", "contended-lock", "target-outside-mpi", "strided-type",
          "window-not-allocated", "well-written")


def profile_cost(bench: Bench) -> None:
    """Nanoseconds that the profile adds to a call."""
    table("Library", "Window", *CALLS)
    for mpi, window in product(bench.mpis, ("allocate", "served")):
        job = Job(mpi, "calls", (window, "single", *CALLS))
        job = replace(job, fixups="all") if window == "served" else job
        with TemporaryDirectory() as out:
            off, on = bench.in_turn(job, replace(job, profile_to=Path(out)))
        row(mpi, window, *((on[f"{case}/added"] - off[f"{case}/added"]) / count
                           for case, count in CALLS.items()))


def advice_for(bench: Bench, job: Job) -> str:
    with TemporaryDirectory() as out:
        run(bench.build, replace(job, profile_to=Path(out)))
        report = subprocess.check_output(
            [bench.build / "bin/rmaguard", "report", "--format", "json", out])
    return ", ".join(each["id"] for each in json.loads(report)["profile"]["advice"]) or "none"


def profile_advice(bench: Bench) -> None:
    """Microseconds for a step of each program of advised.c, before and after it is mended."""
    table("Library", "Program", "Before", "After", "Ratio", "Advice before", "Advice after")
    for mpi, name in product(bench.mpis, ADVICE):
        slow = Job(mpi, "advised", (name, "slow"), fixups="all")
        if name == "flush-all-for-one-target":  # A served window has nothing to gain.
            slow = Job(mpi, "advised", (name, "slow"), ranks=16, yields=True)
        mended = replace(slow, arguments=(name, "mended"))
        before, after = (each["step"] / 1000 for each in bench.in_turn(slow, mended))
        row(mpi, name, before, after, ratio(after / before), advice_for(bench, slow),
            advice_for(bench, mended))


PROFILE = (profile_cost, profile_advice)


def profile(bench: Bench) -> None:
    for part in PROFILE:
        part(bench)
