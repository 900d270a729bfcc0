"""Launches the benchmark programs, with and without rmaguard."""
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parents[2]
JOB_SIZES = (2, 16, 64)
Timings = dict[str, float]


@dataclass(frozen=True)
class Job:
    mpi: str
    program: str
    arguments: tuple[str, ...]
    ranks: int = 2
    hosts: int = 1
    guarded: bool = True
    yields: bool = False  # a waiting rank gives up its core; Open MPI on several hosts always does
    checks: str = "rules"
    fixups: str = "locks,shared,library"  # so that both sides can use one window of the library's
    sample: int = 0  # as --sample, which would blur the times of calls
    profile_to: Path | None = None  # the folder for the journals of a job with --profile
    limit_s: int = 120
    under: tuple[str, ...] = ()  # a command that runs the program


def launcher(build: Path, job: Job) -> list[str]:
    mpiexec = (build / "bench" / job.mpi / "mpiexec.txt").read_text()
    if job.mpi == "mpich":  # MPICH 4.0.2 hangs over TCP; cliques divide one host instead
        return ["env", "UCX_TLS=self,sm", f"MPIR_CVAR_NUM_CLIQUES={job.hosts}",
                "MPIR_CVAR_CLIQUES_BY_BLOCK=1", mpiexec, "-n", str(job.ranks)]
    if job.hosts > 1:
        return ["env", f"MPIEXEC={mpiexec}", str(ROOT / "tests/mpi/on-hosts"), "openmpi",
                str(job.hosts), str(job.ranks // job.hosts)]
    return [mpiexec, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "btl",
            "self,vader", "--mca", "oob_tcp_if_include", "lo",
            "--mca", "mpi_yield_when_idle", str(int(job.yields)), "-n", str(job.ranks)]


def preloads(build: Path, job: Job) -> str:
    libraries = [build / "lib/librmaguard.so"] if job.guarded else []
    if job.yields and job.mpi == "mpich":
        libraries.append(build / "bench/mpich/libyield.so")
    return ":".join(map(str, libraries))


def settings(job: Job) -> list[str]:
    """A search that found a race, or that forgot accesses, took another path: that must show."""
    return [f"RMAGUARD_CHECKS={job.checks}", f"RMAGUARD_FIXUPS={job.fixups}",
            f"RMAGUARD_SAMPLE={job.sample}",
            *(("RMAGUARD_PROFILE=1", f"RMAGUARD_OUT={job.profile_to}") if job.profile_to else ()),
            *(("RMAGUARD_ENFORCE=1", "RMAGUARD_VERBOSE=1") if job.checks != "rules" else ())]


def run(build: Path, job: Job) -> Timings:
    command = ["timeout", str(job.limit_s), *launcher(build, job),
               "env", f"LD_PRELOAD={preloads(build, job)}", *settings(job),
               *job.under, str(build / "bench" / job.mpi / job.program), *job.arguments]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True,
                          env={**os.environ, "UCX_LOG_LEVEL": "error"})
    is_capped = "[races-capped]" in done.stderr
    if done.returncode != (67 if is_capped else 0):
        raise SystemExit(f"{' '.join(command)}\nended with {done.returncode}:\n{done.stderr}")
    timings = {name: float(value) for name, value in map(str.split, done.stdout.splitlines())}
    return {**timings, "capped": 1} if is_capped else timings


@dataclass(frozen=True)
class Bench:
    build: Path
    mpis: list[str]
    rounds: int

    def in_turn(self, *jobs: Job, choose: Callable[[list[float]], float] = median) -> list[Timings]:
        """Each job's medians. The jobs alternate, so that they all meet the same noise."""
        samples: list[dict[str, list[float]]] = [{} for _ in jobs]
        for _ in range(self.rounds):
            for job, own in zip(jobs, samples):
                for name, value in run(self.build, job).items():
                    own.setdefault(name, []).append(value)
        return [{name: choose(values) for name, values in own.items()} for own in samples]
