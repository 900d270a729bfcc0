"""Starts jobs on this machine's MPIs, with a limit on how long they may take."""
import contextlib
import json
import os
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Mapping, Sequence
from unittest import SkipTest

from .declarations import SUITE, Run

HANG_LIMIT_S = int(os.environ.get("HANG_LIMIT_S", 60))
SKIPPED = 77
ONLY_LOOPBACK = ["unshare", "--net", *["--map-root-user"] * (os.geteuid() != 0), "sh", "-c",
                 'PATH=$PATH:/usr/sbin:/sbin ip link set lo up && exec "$@"', "sh"]
# MPICH's datatype engine has one frame of this size, which any call that makes progress may reach.
MPICH_FRAME_KIB = 128
# The search for devices and the processor's details takes half of a short job's processor time.
QUICK_TOPOLOGY = {"HWLOC_COMPONENTS": "-linuxio,-x86", "HWLOC_PLUGINS_PATH": "/nonexistent"}
Command = Sequence[str | Path]


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    def __str__(self) -> str:
        return f"status {self.status}\n--- stdout\n{self.stdout}--- stderr\n{self.stderr}"


class Hang(AssertionError):
    pass


def stop(job: "subprocess.Popen[bytes]") -> None:
    """Asks first, since only the launcher can reach ranks that have sessions of their own."""
    for request in signal.SIGTERM, signal.SIGKILL:
        with contextlib.suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(job.pid, request)
            job.wait(10)


def execute(command: Command, folder: Path, variables: Mapping[str, str] = {}) -> Outcome:
    environment = {name: value for name, value in (QUICK_TOPOLOGY | os.environ).items()
                   if not name.startswith("RMAGUARD_")}
    # Files, not pipes: a stray rank that kept a pipe open would hang the runner.
    with tempfile.TemporaryFile("w+", errors="replace") as out, \
            tempfile.TemporaryFile("w+", errors="replace") as err, \
            tempfile.TemporaryDirectory() as sessions:
        # Open MPI's launchers race to make and remove a session folder that they have in common.
        environment["OMPI_MCA_orte_tmpdir_base"] = sessions
        environment["PRTE_MCA_prte_tmpdir_base"] = sessions
        job = subprocess.Popen(command, cwd=folder, env={**environment, **variables}, stdout=out,
                               stderr=err, stdin=subprocess.DEVNULL, start_new_session=True)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                job.wait(HANG_LIMIT_S)
        finally:
            if hung := job.returncode is None:
                stop(job)
        out.seek(0)
        err.seek(0)
        outcome = Outcome(job.wait(), out.read(), err.read())
    if hung:
        raise Hang(f"still running after {HANG_LIMIT_S} s; stopped with {outcome}")
    return outcome


@cache
def skip_without_namespaces() -> None:
    probe = execute([SUITE / "on-hosts", "--probe"], SUITE)
    if probe.status == SKIPPED:
        raise SkipTest(probe.stderr.strip())


def with_small_shm(mib: int) -> list[str]:
    return ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0), "sh", "-c",
            f'mount -t tmpfs -o size={mib}m tmpfs /dev/shm && exec "$@"', "sh"]


@cache
def poll_counter_in(library: Path) -> str:
    """For support/yield.c."""
    symbols = subprocess.run(["nm", library], capture_output=True, text=True).stdout
    found = re.search(r"^(\w+) d MPID_nem_tcp_skip_polls$", symbols, re.MULTILINE)
    return found[1] if found else ""


@dataclass
class Setup:
    """One MPI and one build, as CMake describes them in the folder of the compiled programs."""
    family: str  # whose code the library is: mpich or openmpi
    abi: str  # the back end that it needs: one of those, or abi
    mpicc: str
    run_path: str  # the flag by which a program finds the library
    mpiexec: str
    command: Path
    library: Path
    programs: Path

    @staticmethod
    def load(programs: Path) -> "Setup":
        facts = json.loads((programs / "setup.json").read_text())
        return Setup(facts["family"], facts["abi"], facts["mpicc"], facts["run_path"],
                     facts["mpiexec"], Path(facts["command"]), Path(facts["library"]),
                     programs.resolve())

    @cached_property
    def release(self) -> str:
        """The library's name and major version: mpich4, mvapich4, openmpi5."""
        banner = execute([self.programs / "banner"], SUITE)
        if not (found := re.match(r"(Open MPI|\w+)\D*(\d+)", banner.stdout)):
            raise RuntimeError(f"the library does not tell its version: {banner}")
        return found[1].replace(" ", "").lower() + found[2]

    def is_one_of(self, libraries: Sequence[str]) -> bool:
        return (self.release in libraries or self.abi == "abi" and "abi" in libraries
                or os.environ.get("TEST_SANITIZER") in libraries)

    def launcher(self, run: Run, spawns: bool = False) -> list[str]:
        """The words before the program. All traffic stays on this machine."""
        # MPI libraries leak, which a sanitised program must not fail for.
        prefix = ["env", "UCX_TLS=self,sm", "UCX_LOG_LEVEL=error", "LSAN_OPTIONS=detect_leaks=0"]
        if run.shm:
            skip_without_namespaces()
            prefix = [*with_small_shm(run.shm), *prefix]
        if self.release == "mpich3":
            library = Path(self.mpiexec).parent.parent / "lib/libmpi.so"
            prefix.append(f"SKIPPED_POLLS_AT={poll_counter_in(library)}")
            # MPICH assigns cliques only in turn, so loopback addresses stand in for hosts.
            hosts = ",".join(f"127.0.0.{1 + each}" for each in range(run.hosts))
            return [*prefix, "MPIR_CVAR_CH3_INTERFACE_HOSTNAME=127.0.0.1", self.mpiexec,
                    "-launcher", "fork", "-localhost", "127.0.0.1", "-hosts", hosts,
                    "-ppn", str(1 if run.round_robin else run.ranks // run.hosts),
                    "-n", str(run.ranks)]
        if self.release.startswith("intel"):
            if run.hosts > 1:
                raise SkipTest("Intel MPI cannot divide one host")
            return [*prefix, "I_MPI_FABRICS=shm", "I_MPI_HYDRA_BOOTSTRAP=fork", "I_MPI_PIN=0",
                    "I_MPI_THREAD_YIELD=2", "I_MPI_SPIN_COUNT=1",
                    self.mpiexec, "-n", str(run.ranks)]
        if self.family == "mpich":
            # Cliques stand in for hosts, since MPICH 4.0.2 often hangs in MPI_Finalize over TCP.
            # UCX's thread for FUSE crashes under ThreadSanitizer.
            return [*prefix, "MPIR_CVAR_CH4_NETMOD=ucx", "UCX_VFS_ENABLE=n",
                    f"MPIR_CVAR_NUM_CLIQUES={run.hosts}",
                    f"MPIR_CVAR_CLIQUES_BY_BLOCK={int(not run.round_robin)}",
                    self.mpiexec, "-n", str(run.ranks)]
        prefix.append("OMPI_MCA_odls_base_sigkill_timeout=0")  # or each abort takes seconds
        if self.release != "openmpi4":
            prefix.append("OMPI_MCA_osc=^ucx")
        elif spawns:
            prefix.append("OMPI_MCA_osc=pt2pt")
        if run.hosts == 1:
            transports = "self,tcp" if spawns else "self,vader"  # jobs share no memory
            if self.release != "openmpi4":  # it refuses loopback while there is any other network
                skip_without_namespaces()
                prefix += ONLY_LOOPBACK
            return [*prefix, self.mpiexec, "--allow-run-as-root", "--oversubscribe",
                    "--bind-to", "none", "--mca", "pml", "ob1", "--mca", "btl", transports,
                    "--mca", "btl_tcp_if_include", "lo",
                    "--mca", "oob_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "1",
                    "-n", str(run.ranks)]
        skip_without_namespaces()
        return [*prefix, f"MPIEXEC={self.mpiexec}", str(SUITE / "on-hosts"),
                *["--round-robin"] * run.round_robin, *["--shm", str(run.shm)] * bool(run.shm),
                "openmpi", str(run.hosts), str(run.ranks // run.hosts)]

    def stack_limit(self, run: Run) -> list[str]:
        """The words between the launcher and the program, for support/small_stack.c."""
        if not run.stack:
            return []
        if os.environ.get("TEST_SANITIZER"):
            raise SkipTest("a sanitizer's frames are larger")
        return ["env", f"TEST_STACK_KIB={run.stack + MPICH_FRAME_KIB * (self.family == 'mpich')}"]

    def program(self, source: Path) -> Command:
        if source.suffix == ".py":
            return [self.python_with_mpi4py(), source]
        program = self.programs / f"{source.parent.name}-{source.stem}"
        if (reason := program.with_suffix(".skipped")).exists():
            raise SkipTest(reason.read_text())
        return [program]

    def python_with_mpi4py(self) -> str:
        python = "/usr/bin/python3"  # the one that the distribution's mpi4py is for
        ask = ("import mpi4py; mpi4py.rc.initialize = False; from mpi4py import MPI;"
               "name, version = MPI.get_vendor(); print(name, version[0])")
        if not Path(python).exists() or (vendor := execute([python, "-c", ask], SUITE)).status:
            raise SkipTest(f"{python} cannot import mpi4py")
        if "".join(vendor.stdout.lower().split()) != self.release:
            raise SkipTest(f"mpi4py is built for {vendor.stdout.strip()}")
        return python
