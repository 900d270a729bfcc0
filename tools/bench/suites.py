"""What is measured, and against what."""
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from math import log2

from jobs import Bench, Job, Timings, run
from reports import FORMATS, REPORT_RANKS, time_reports

# Each case with the number of MPI calls in one round of it.
CALLS = {"put": 2, "get": 2, "add": 2, "fetch-add": 2, "put-strided": 2, "rput": 3, "lock": 3,
         "lock-all": 3, "fence": 2, "pscw": 5}
SHARED_CASES = ("put", "get", "fetch-add", "lock", "put-64k", "sum-64k", "sum-128", "put-strided",
                "fence", "pscw")
# The calls that lie on the path of one round: both ranks' in a ping-pong, else one rank's.
MESSAGES = {"send-self": 3, "isend-self": 3, "barrier-self": 1, "allreduce-self": 1, "send": 4,
            "isend": 3, "barrier": 1, "allreduce": 1}
JOB_SIZES = (2, 16, 64)
SMALL_OPERATIONS = ("put", "get", "add", "fetch-add")
EPOCH_SIZES = (1 << 7, 1 << 10, 1 << 13, 1 << 16)
# Cells and operations: the first working set fits under --race-memory, the second does not.
LIFELONG = ((1 << 12, 10 ** 8), (1 << 21, 10 ** 7))


def table(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell)
                            for cell in cells) + " |", flush=True)


def ratio(value: float) -> str:
    return f"{value:.3f}" if value < 0.1 else f"{value:.2f}"


def sides(timings: Timings, case: str) -> tuple[float, float, str]:
    return timings[f"{case}/native"], timings[f"{case}/guarded"], ratio(timings[f"{case}/ratio"])


def calls(bench: Bench) -> None:
    """What the checks add to the library's own window."""
    table("Library", "Case", "Native", "rmaguard", "Ratio", "Added per call",
          "The same under `MPI_THREAD_MULTIPLE`")
    for mpi in bench.mpis:
        levels = bench.in_turn(*(Job(mpi, "calls", ("allocate", level, *CALLS))
                                 for level in ("single", "multiple")))
        for case, count in CALLS.items():
            row(mpi, case, *sides(levels[0], case),
                *(level[f"{case}/added"] / count for level in levels))


def arguments(bench: Bench) -> None:
    """What the checks add where they cannot reuse a verdict."""
    table("Library", "Case", "Native", "rmaguard", "Ratio", "Added")
    for mpi in bench.mpis:
        for label, window, case, host_count in (("a new type", "allocate", "new-type", 1),
                                                ("dynamic", "dynamic", "put", 1),
                                                ("dynamic, two hosts", "dynamic", "put", 2)):
            timings, = bench.in_turn(Job(mpi, "calls", (window, "single", case), 2, host_count))
            row(mpi, label, *sides(timings, case), timings[f"{case}/added"])


def pscw(bench: Bench) -> None:
    """One epoch with both neighbours in a ring: of all ranks, then of two while the rest sleep."""
    def rows(job: Job, *labels: object) -> None:
        timings, = bench.in_turn(job)
        for case in job.arguments[2:]:
            row(job.mpi, *labels, case, *sides(timings, case), timings[f"{case}/added"])

    columns = ("Case", "Native", "rmaguard", "Ratio", "Added")
    both = ("checked", "nocheck")
    table("Library", "Ranks", "Hosts", *columns)
    for mpi, host_count, ranks in product(bench.mpis, (1, 2), JOB_SIZES):
        rows(Job(mpi, "ring", ("allocate", str(ranks), *both), ranks, host_count, yields=ranks > 2),
             ranks, host_count)
    table("Library", "Window", "Ranks, of which two take part", *columns)
    for mpi, window, ranks in product(bench.mpis, ("allocate", "shared"), JOB_SIZES):
        # Open MPI 4.1.4's own shared window hangs in epochs with MPI_MODE_NOCHECK.
        cases = both[:1] if (mpi, window) == ("openmpi", "shared") else both
        # The smallest job yields too, so that the rows can be compared.
        rows(Job(mpi, "ring", (window, "2", *cases), ranks, yields=True), window, ranks)


def messages(bench: Bench) -> None:
    """What following the waits adds to calls that are not RMA."""
    table("Library", "Ranks", "Case", "Native", "rmaguard", "Ratio", "Added per call",
          "The same under `MPI_THREAD_MULTIPLE`")
    for mpi, ranks in product(bench.mpis, JOB_SIZES):
        levels = bench.in_turn(*(Job(mpi, "messages", (level,), ranks, yields=ranks > 2)
                                 for level in ("single", "multiple")))
        for case, count in MESSAGES.items():
            row(mpi, ranks, case, *sides(levels[0], case),
                *(level[f"{case}/added"] / count for level in levels))


def gate(bench: Bench) -> None:
    table("Library", "Lock and threads", "Own mutex", "Gate", "Ratio")
    for mpi in bench.mpis:
        timings, = bench.in_turn(Job(mpi, "threads", (), ranks=1))
        for case in dict.fromkeys(name.split("/")[0] for name in timings):
            row(mpi, case, *sides(timings, case))


def shared(bench: Bench) -> None:
    """Our shared window against each library's own, on one host."""
    table("Case", *(column for mpi in bench.mpis for column in (mpi, "rmaguard", "Ratio")))
    timings = bench.in_turn(*(Job(mpi, "calls", ("shared", "single", *SHARED_CASES))
                              for mpi in bench.mpis))
    for case in SHARED_CASES:
        row(case, *(cell for each in timings for cell in sides(each, case)))


def hosts(bench: Bench) -> None:
    """Our window on two hosts against one made by hand."""
    table("Library", "Put and flush", "By hand", "rmaguard", "Ratio")
    for mpi in bench.mpis:
        for case, ranks in (("to the own host", 4), ("to another host", 2)):
            timings, = bench.in_turn(Job(mpi, "calls", ("hybrid", "single", "put"), ranks, 2))
            row(mpi, case, *sides(timings, "put"))


def stencil(bench: Bench) -> None:
    table("Library", "Ranks", "Hosts", "By hand", "rmaguard", "Ratio")
    for mpi in bench.mpis:
        # MPICH never yields, so with more ranks than cores it measures only the scheduler.
        for ranks, host_count in ((2, 1), (2, 2), (4, 2))[:2 if mpi == "mpich" else 3]:
            by_hand, ours = bench.in_turn(*(
                Job(mpi, "stencil", (mode, "64", "5000"), ranks, host_count, mode == "hybrid")
                for mode in ("by-hand", "hybrid")))
            if by_hand["checksum"] != ours["checksum"]:
                raise SystemExit(f"the stencil's answers differ on {mpi}")
            row(mpi, ranks, host_count, by_hand["step"], ours["step"],
                ratio(ours["step"] / by_hand["step"]))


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


RACES = (races_operations, races_epochs, races_memory, races_stencil)


def races(bench: Bench) -> None:
    for part in RACES:
        part(bench)


def report(bench: Bench) -> None:
    """Merging the journals of a large job, in seconds."""
    table("Ranks", "Findings on each", *FORMATS)
    for findings in (0, 1, 5):
        row(f"{REPORT_RANKS:,}", findings,
            *(f"{seconds:.2f}" for seconds in time_reports(bench, findings)))


SUITES: dict[str, Callable[[Bench], None]] = {
    suite.__name__: suite
    for suite in (calls, arguments, pscw, messages, gate, shared, hosts, stencil, races, memory,
                  report)}
# These can be asked for by name as well.
PARTS = {part.__name__.replace("_", "-"): part for part in RACES}
