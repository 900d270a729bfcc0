"""What is measured, and against what."""
from collections.abc import Callable
from statistics import median

from jobs import Bench, Job

# Each case with the number of MPI calls in one round of it.
CALLS = {"put": 2, "get": 2, "add": 2, "fetch-add": 2, "lock": 3, "lock-all": 3, "fence": 2,
         "pscw": 5}
SHARED_CASES = ("put", "get", "fetch-add", "lock", "put-64k", "sum-64k", "fence", "pscw")


def table(*columns: str) -> None:
    print("\n| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(f"{cell:,.1f}" if isinstance(cell, float) else str(cell)
                            for cell in cells) + " |", flush=True)


def ratio(ours: float, theirs: float) -> str:
    return f"{ours / theirs:.3f}" if ours < theirs / 10 else f"{ours / theirs:.2f}"


def calls(bench: Bench) -> None:
    """What the checks add to the library's own window."""
    table("Library", "Thread level", "Case", "Native", "rmaguard", "Ratio", "Added per call")
    for mpi in bench.mpis:
        for level in ("single", "multiple"):
            arguments = ("allocate", level, "1", *CALLS)
            native, guarded = bench.in_turn(*(Job(mpi, "calls", arguments, on)
                                              for on in (False, True)))
            for case, count in CALLS.items():
                before, after = min(native[case]), min(guarded[case])
                row(mpi, level, case, before, after, ratio(after, before), (after - before) / count)


def gate(bench: Bench) -> None:
    """Medians: a mutex's best run is the one in which its threads happened not to meet."""
    table("Library", "Lock and threads", "Own mutex", "Gate", "Ratio")
    for mpi in bench.mpis:
        mutex, gated = bench.in_turn(Job(mpi, "threads", ("mutex",), False, 1),
                                     Job(mpi, "threads", ("bare",), True, 1))
        for case in mutex:
            before, after = median(mutex[case]), median(gated[case])
            row(mpi, case, before, after, ratio(after, before))


def shared(bench: Bench) -> None:
    """Our shared window against the libraries' own, on one host."""
    samples = bench.in_turn(*(Job(mpi, "calls", ("shared", "single", "1", *SHARED_CASES), on)
                              for on in (False, True) for mpi in bench.mpis))
    table("Case", *bench.mpis, *(f"rmaguard on {mpi}" for mpi in bench.mpis),
          *(f"Ours over {mpi}" for mpi in bench.mpis))
    for case in SHARED_CASES:
        best = [min(each[case]) for each in samples]
        native, ours = best[:len(bench.mpis)], best[len(bench.mpis):]
        row(case, *best, *(ratio(max(ours), theirs) for theirs in native))


def hosts(bench: Bench) -> None:
    """Our hybrid window against one made by hand: two ranks here, and one or two elsewhere."""
    table("Library", "Case", "By hand", "rmaguard", "Ratio")
    for mpi in bench.mpis:
        for case, ranks in (("put to the own host", 4), ("put to another host", 2)):
            by_hand, ours = bench.in_turn(
                Job(mpi, "calls", ("by-hand", "single", "1", "put"), False, ranks, 2),
                Job(mpi, "calls", ("shared", "single", "1", "put"), True, ranks, 2))
            before, after = min(by_hand["put"]), min(ours["put"])
            row(mpi, case, before, after, ratio(after, before))


def stencil(bench: Bench) -> None:
    table("Library", "Ranks", "Hosts", "By hand", "rmaguard", "Ratio")
    for mpi in bench.mpis:
        for ranks, host_count in ((2, 1), (2, 2), (4, 2)):
            steps = ("128", "20" if mpi == "mpich" and ranks > 2 else "1000")  # MPICH never yields
            by_hand, ours = bench.in_turn(
                Job(mpi, "stencil", ("by-hand", *steps), False, ranks, host_count),
                Job(mpi, "stencil", ("hybrid", *steps), True, ranks, host_count))
            if by_hand["checksum"] != ours["checksum"]:
                raise SystemExit(f"the stencil's answers differ on {mpi}")
            before, after = min(by_hand["step"]), min(ours["step"])
            row(mpi, ranks, host_count, before, after, ratio(after, before))


SUITES: dict[str, Callable[[Bench], None]] = {
    suite.__name__: suite for suite in (calls, gate, shared, hosts, stencil)}
