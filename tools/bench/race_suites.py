"""What the `races` and `memory` levels cost."""
from dataclasses import replace
from itertools import product
from math import log2

from jobs import JOB_SIZES, Bench, Job, run
from tables import ratio, row, sides, table

SMALL_OPERATIONS = ("put", "get", "add", "fetch-add")
EPOCH_SIZES = (1 << 7, 1 << 10, 1 << 13, 1 << 16)
# Cells and operations: the first working set fits under --race-memory, the second does not.
LIFELONG = ((1 << 12, 10 ** 8), (1 << 21, 10 ** 7))
# Each table with its usual size.
TABLES = {"receives": 2_000, "reversed": 2_000, "one-tag": 2_000, "wildcards": 2_000,
          "unreceived": 2_000, "requests": 20_000, "puts": 20_000, "gets": 20_000, "flags": 20_000,
          "stores": 20_000, "windows": 50, "replaced": 10_000}


def memory(bench: Bench) -> None:
    table("Library", "Native", "Valgrind, no tool", "Engine", "Ratio to no tool",
          "Rebuilt, recording nothing", "Rebuilt", "Ratio to native")
    for mpi in bench.mpis:
        plain = Job(mpi, "stencil", ("hybrid", "512", "200"), guarded=False)
        checked = replace(plain, guarded=True, checks="memory")
        timings = bench.in_turn(
            plain, replace(plain, under=("valgrind", "--quiet", "--tool=none")), checked,
            replace(plain, program="stencil-rebuilt"), replace(checked, program="stencil-rebuilt"))
        if len({each["checksum"] for each in timings}) > 1 or any("capped" in t for t in timings):
            raise SystemExit(f"the stencil's answers differ on {mpi}, or accesses were forgotten")
        native, no_tool, engine, idle, rebuilt = (each["step"] / 1000 for each in timings)
        row(mpi, native, no_tool, engine, ratio(engine / no_tool), idle, rebuilt,
            ratio(rebuilt / native))


def least_waiting(bench: Bench) -> str:
    """MPICH's origin spins until its target runs, which counts as CPU time."""
    return "openmpi" if "openmpi" in bench.mpis else bench.mpis[0]


def races_operations(bench: Bench) -> None:
    """What --checks races adds to an operation and its flush, the checks of the rules included."""
    table("Library", "Origins", "Ranks", "Case", "Native", "rmaguard", "Ratio", "Added")
    jobs = [Job(mpi, "calls", ("allocate", "single", *SMALL_OPERATIONS)) for mpi in bench.mpis]
    jobs += [Job(least_waiting(bench), "races", ("busy", *SMALL_OPERATIONS), ranks,
                 yields=ranks > 2) for ranks in JOB_SIZES]
    for job in jobs:
        rounds = 1 if job.ranks == max(JOB_SIZES) else bench.rounds
        timings, = replace(bench, rounds=rounds).in_turn(
            replace(job, checks="races", limit_s=600))
        for case in SMALL_OPERATIONS:
            row(job.mpi, "one" if job.program == "calls" else "all", job.ranks, case,
                *sides(timings, case), timings[f"{case}/added"])


def races_locks(bench: Bench) -> None:
    """A lock epoch on another host: with a put, and with a get, a flush and a put."""
    table("Library", "Case", "Native", "rmaguard", "Ratio")
    cases = ("lock", "lock-update")
    for mpi in bench.mpis:
        timings, = bench.in_turn(
            Job(mpi, "calls", ("allocate", "single", *cases), hosts=2, checks="races"))
        for case in cases:
            row(mpi, case, *sides(timings, case))


def races_epochs(bench: Bench) -> None:
    """The last column stays level if an epoch of n operations takes n log n."""
    table("Library", "Case", "Operations", "Native", "rmaguard", "Added", "Added / log2 n")
    mpi = least_waiting(bench)
    for case in ("put", "get"):
        timings, = bench.in_turn(Job(mpi, "races", ("epoch", case, *map(str, EPOCH_SIZES)),
                                     checks="races", limit_s=600), choose=min)
        if "capped" in timings:
            raise SystemExit(f"the largest epoch of {case}s no longer fits under --race-memory")
        for size in EPOCH_SIZES:
            native, guarded = timings[f"{size}/native"], timings[f"{size}/guarded"]
            row(mpi, case, f"{size:,}", native, guarded, guarded - native,
                (guarded - native) / log2(size))


def races_memory(bench: Bench) -> None:
    """The peak of a rank's resident MiB, under one lock_all. It is run once."""
    mpi = least_waiting(bench)
    table("Library", "Cells", "Operations", "Native", "rmaguard", "Added", "Capped by the end")
    for cells, count in LIFELONG:
        job = Job(mpi, "races", ("lifelong", str(cells), str(count)), checks="races", limit_s=1800)
        native, guarded = run(bench.build, replace(job, guarded=False)), run(bench.build, job)
        for mark in list(native)[-4:]:
            row(mpi, f"{cells:,}", f"{int(mark):,}", native[mark] / 1024, guarded[mark] / 1024,
                (guarded[mark] - native[mark]) / 1024, "yes" if "capped" in guarded else "no")


def races_stencil(bench: Bench) -> None:
    """The native version against both versions at --checks races, by the least time for a step."""
    table("Library", "Hosts", "Grid", "By hand, native", "By hand", "Ratio", "Hybrid", "Ratio")
    for mpi, host_count, (side, steps) in product(bench.mpis, (1, 2), ((64, 500), (512, 50))):
        native, *checked = bench.in_turn(*(
            Job(mpi, "stencil", (mode, str(side), str(steps)), 2, host_count, guarded,
                yields=True, checks="races")
            for mode, guarded in (("by-hand", False), ("by-hand", True), ("hybrid", True))),
            choose=min)
        if any(each["checksum"] != native["checksum"] for each in checked):
            raise SystemExit(f"the stencil's answers differ on {mpi}")
        row(mpi, host_count, side, native["step"],
            *(cell for each in checked
              for cell in (each["step"], ratio(each["step"] / native["step"]))))


def races_growth(bench: Bench) -> None:
    """Nanoseconds of CPU time for one entry of each table, at its usual size and tenfold."""
    table("Library", "Table", "Entries", "Native", "rmaguard", "Native, tenfold",
          "rmaguard, tenfold", "Growth")
    for mpi, (name, usual) in product(bench.mpis, TABLES.items()):
        level = "memory" if name == "stores" else "races"
        jobs = (Job(mpi, "race_tables", (name, str(usual * factor)), guarded=guarded, yields=True,
                    checks=level, hosts=2 if name == "replaced" else 1)
                for factor in (1, 10) for guarded in (False, True))
        times = [each["entry"] for each in bench.in_turn(*jobs, choose=min)]
        row(mpi, name, f"{usual:,}", *times, ratio(times[3] / times[1]))


RACES = (races_operations, races_locks, races_epochs, races_memory, races_growth, races_stencil)


def races(bench: Bench) -> None:
    for part in RACES:
        part(bench)
