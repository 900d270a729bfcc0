"""What sampling loads and stores costs, and how often it finds a mistake."""
import subprocess
from itertools import product
from time import monotonic

from jobs import Bench, Job, launcher
from tables import ratio, row, table

MISTAKES = {"halo": 7, "pipeline": 5, "hash-table": 5, "shared-ring": 5}  # in planted.c
RUNS_PER_ROUND, SECONDS = 11, 2


def sampling_cost(bench: Bench) -> None:
    """The mean time of a step at --checks races, without sampling and with it."""
    table("Library", "Version", "Grid", "Not sampled", "Sampled", "Ratio")
    for mpi, mode, (side, steps) in product(bench.mpis, ("by-hand", "hybrid"),
                                            ((64, 200_000), (512, 10_000))):
        off, on = (each["step"] for each in bench.in_turn(*(
            Job(mpi, "stencil-native", (mode, str(side), str(steps)), checks="races", sample=sample)
            for sample in (0, 5))))
        row(mpi, mode, side, off, on, ratio(on / off))


def seconds_to_find(bench: Bench, mpi: str, name: str, mistake: int, seed: int) -> float | None:
    """With the job's start. None if the job has ended without an error."""
    command = ["timeout", "60", *launcher(bench.build, Job(mpi, "planted", ())), "env",
               f"LD_PRELOAD={bench.build / 'lib/librmaguard.so'}", "RMAGUARD_CHECKS=races",
               "RMAGUARD_HALT=1", str(bench.build / "bench" / mpi / "planted"),
               name, str(mistake), str(seed), str(SECONDS)]
    start = monotonic()
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if "rmaguard: error:" in done.stderr:
        return monotonic() - start
    if done.returncode or "Loads and stores were sampled" not in done.stderr:
        raise SystemExit(f"{' '.join(command)}\nended with {done.returncode}:\n{done.stderr}")
    return None


def sampling_rates(bench: Bench) -> None:
    """In how many runs each planted mistake is found. Mistake 0 is the correct program."""
    table("Library", "Program", "Mistake", "Runs", "Found", "Median seconds")
    for mpi, (name, count) in product(bench.mpis, MISTAKES.items()):
        for mistake in range(count + 1):
            runs = bench.rounds * RUNS_PER_ROUND + 1 if mistake else bench.rounds
            times = sorted(time for seed in range(runs)
                           if (time := seconds_to_find(bench, mpi, name, mistake, seed)))
            row(mpi, name, mistake, runs, len(times),
                f"{times[len(times) // 2]:.2f}" if times else "")


SAMPLING = (sampling_cost, sampling_rates)


def sampling(bench: Bench) -> None:
    for part in SAMPLING:
        part(bench)
