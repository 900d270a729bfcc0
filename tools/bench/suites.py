"""What is measured, and against what."""
from collections.abc import Callable

from jobs import Bench, Job, Timings

# Each case with the number of MPI calls in one round of it.
CALLS = {"put": 2, "get": 2, "add": 2, "fetch-add": 2, "lock": 3, "lock-all": 3, "fence": 2,
         "pscw": 5}
SHARED_CASES = ("put", "get", "fetch-add", "lock", "put-64k", "sum-64k", "sum-128", "put-strided",
                "fence", "pscw")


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


SUITES: dict[str, Callable[[Bench], None]] = {
    suite.__name__: suite for suite in (calls, gate, shared, hosts, stencil)}
