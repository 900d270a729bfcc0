"""What is measured, and against what."""
from collections.abc import Callable
from dataclasses import replace
from itertools import product

from jobs import JOB_SIZES, Bench, Job
from profiles import PROFILE, profile
from race_suites import RACES, memory, races
from reports import FORMATS, REPORT_RANKS, time_reports
from sampling import SAMPLING, sampling
from tables import ratio, row, sides, table

# Each case with the number of MPI calls in one round of it.
CALLS = {"put": 2, "get": 2, "add": 2, "fetch-add": 2, "put-strided": 2, "rput": 3, "lock": 3,
         "lock-all": 3, "fence": 2, "pscw": 5}
SHARED_CASES = ("put", "get", "fetch-add", "lock", "put-64k", "sum-64k", "sum-128", "put-strided",
                "sum-strided", "fence", "pscw")
# The calls that lie on the path of one round: both ranks' in a ping-pong, else one rank's.
MESSAGES = {"send-self": 3, "isend-self": 3, "barrier-self": 1, "allreduce-self": 1, "send": 4,
            "isend": 3, "barrier": 1, "allreduce": 1}
SCALED = (("uniform", "rules"), ("uneven", "rules"), ("shared", "rules"), ("served", "rules"),
          ("uniform", "races"))
# Each table with its usual size. Ten times as many regions are past the limit.
TABLES = {"requests": 10_000, "regions": 4_000, "stack-regions": 400, "types": 10_000,
          "blocks": 400_000, "windows": 50, "communicators": 100}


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


def serialiser(bench: Bench) -> None:
    table("Library", "Lock and threads", "Own mutex", "Serialiser", "Ratio")
    for mpi in bench.mpis:
        timings, = bench.in_turn(Job(mpi, "threads", (), ranks=1))
        for case in dict.fromkeys(name.split("/")[0] for name in timings):
            row(mpi, case, *sides(timings, case))


def served_windows(bench: Bench, window: str) -> None:
    table("Case", *(column for mpi in bench.mpis for column in (mpi, "rmaguard", "Ratio")))
    timings = bench.in_turn(*(Job(mpi, "calls", (window, "single", *SHARED_CASES), fixups="all")
                              for mpi in bench.mpis))
    for case in SHARED_CASES:
        row(case, *(cell for each in timings for cell in sides(each, case)))


def allocated(bench: Bench) -> None:
    """A window from MPI_Win_allocate that we serve, against each library's own."""
    served_windows(bench, "served")


def shared(bench: Bench) -> None:
    """Our shared window against each library's own, on one host."""
    served_windows(bench, "shared")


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


def startup(bench: Bench) -> None:
    """A program that only starts and ends MPI: the least milliseconds, and resident MiB."""
    table("Library", "Ranks", "Native ms", "Added ms", "Native MiB", "Added MiB")
    for mpi, ranks in product(bench.mpis, JOB_SIZES):
        job = Job(mpi, "windows", ("start",), ranks, yields=ranks > 2)
        native, guarded = bench.in_turn(replace(job, guarded=False), job, choose=min)
        row(mpi, ranks, native["ns"] / 1e6, (guarded["ns"] - native["ns"]) / 1e6,
            native["kib"] / 1024, (guarded["kib"] - native["kib"]) / 1024)


def scale(bench: Bench) -> None:
    """Microseconds to make and free a window, and a rank's heap bytes for one that is alive."""
    table("Library", "Window", "Level", "Ranks", "Native", "rmaguard", "Ratio", "Native bytes",
          "Added bytes")
    for mpi, (kind, level), ranks in product(bench.mpis, SCALED, JOB_SIZES):
        timings, = replace(bench, rounds=1).in_turn(
            Job(mpi, "windows", (kind,), ranks, yields=ranks > 2, checks=level, fixups="all"))
        native, guarded, quotient = sides(timings, "cycle")
        row(mpi, kind, level, ranks, native / 1000, guarded / 1000, quotient,
            f"{timings['bytes/native']:,.0f}",
            f"{timings['bytes/guarded'] - timings['bytes/native']:,.0f}")


def growth(bench: Bench) -> None:
    """What rmaguard adds to making an entry and to using one, at two sizes of each table."""
    table("Library", "Table", "Entries", "Make, native", "Added", "Use, native", "Added")
    for mpi, (name, usual), factor in product(bench.mpis, TABLES.items(), (1, 10)):
        if mpi == "openmpi" and name.endswith("regions"):  # Open MPI 4 takes only 64
            continue
        job = Job(mpi, "growth", (name, str(usual * factor)))
        native, guarded = bench.in_turn(replace(job, guarded=False), job, choose=min)
        row(mpi, name, f"{usual * factor:,}",
            *(cell for step in ("make", "use")
              for cell in (native[step], guarded[step] - native[step])))


def report(bench: Bench) -> None:
    """Merging the journals of a large job, in seconds."""
    table("Ranks", "Findings on each", *FORMATS)
    for findings in (0, 1, 5):
        row(f"{REPORT_RANKS:,}", findings,
            *(f"{seconds:.2f}" for seconds in time_reports(bench, findings)))


SUITES: dict[str, Callable[[Bench], None]] = {
    suite.__name__: suite
    for suite in (calls, arguments, pscw, messages, serialiser, allocated, shared, hosts, stencil,
                  startup, scale, growth, races, sampling, memory, profile, report)}
# These can be asked for by name as well.
PARTS = {part.__name__.replace("_", "-"): part for part in (*RACES, *SAMPLING, *PROFILE)}
