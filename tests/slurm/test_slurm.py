"""rmaguard under a real Slurm, with the tutorial's program. Run it through with-slurm."""
import os
import re
import shutil
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
ENVIRONMENT = {**os.environ, "UCX_TLS": "self,sm", "UCX_LOG_LEVEL": "error",
               "OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader", "SLURM_MPI_TYPE": "pmi2",
               "PATH": f"{Path(os.environ['TEST_COMMAND']).parent}:{os.environ['PATH']}"}
SRUN = {"mpich": "srun --mpi=pmi2 -N 1 -n 2", "openmpi": "srun --mpi=pmix -N 1 -n 2"}
RACE = r"(?s)\[race-rma\].*table_store\(rank, values\)"


class Slurm(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        racy = (EXAMPLES / "results.c").read_text().replace("(rank + 1", "(rank")
        right = racy.replace("flush_local", "flush")
        endless = racy.replace("MPI_Win_free(&win);", "for (;;) sleep(1);")
        for name, source in ("racy", racy), ("right", right), ("endless", endless):
            (cls.folder / f"{name}.c").write_text(source)
            for mpi in SRUN:
                subprocess.run([f"mpicc.{mpi}", "-g", "-include", "unistd.h", f"{name}.c", "-o",
                                f"{name}.{mpi}"], cwd=cls.folder, check=True)

    def shell(self, line: str, status: int) -> str:
        done = subprocess.run(["timeout", "100", "sh", "-c", line], cwd=self.folder,
                              env=ENVIRONMENT, text=True, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, status, f"{line}\n{done.stdout}")
        return done.stdout

    def test_srun_with_each_process_manager(self) -> None:
        run = "rmaguard run --enforce --checks races --wrappers 'table_*' --"
        for mpi, srun in SRUN.items():
            with self.subTest(mpi):
                self.assertRegex(self.shell(f"{run} {srun} ./racy.{mpi}", 66), RACE)
                self.assertIn("the sum is 20", self.shell(f"{run} {srun} ./right.{mpi}", 0))

    def test_a_step_without_the_environment_is_no_pass(self) -> None:
        steps = f"{SRUN['mpich']} ./right.mpich; {SRUN['mpich']} --export=NONE ./racy.mpich"
        self.assertIn("Incomplete", self.shell(f"rmaguard run --enforce -- sh -c '{steps}'", 67))

    def test_the_example_script_on_two_nodes(self) -> None:
        sbatch = f"RMAGUARD_CHECKS=races sbatch --wait --ntasks-per-node=1 {EXAMPLES}/ci/slurm.sh"
        for name, status, expected in ("racy", 66, r"\[race-rma\]"), ("right", 0, "0 errors"):
            job = re.findall(r"\d+", self.shell(f"{sbatch} ./{name}.mpich", status))[0]
            self.assertRegex((self.folder / f"slurm-{job}.out").read_text(), expected)

    def test_a_job_that_is_killed_at_its_time_limit_keeps_its_findings(self) -> None:
        step = "rmaguard run --checks races --out kept -- srun ./endless.mpich"
        job = self.shell(f"sbatch --parsable -n 2 -N 1 --time 5 --wrap '{step}'", 0).strip()
        output = self.folder / f"slurm-{job}.out"
        deadline = time.monotonic() + 90
        while not (output.exists() and "[race-rma]" in output.read_text()):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.2)
        self.shell(f"scontrol update JobId={job} EndTime=now+1", 0)
        while self.shell(f"squeue --noheader --jobs {job}", 0):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.5)
        self.assertIn("DUE TO TIME LIMIT", output.read_text())
        self.assertRegex(self.shell("rmaguard report --enforce kept", 66),
                         r"(?s)\[race-rma\].*did not get through MPI_Finalize")

    def test_the_doctor_takes_its_library_from_a_program(self) -> None:
        for mpi, name in ("mpich", "MPICH"), ("openmpi", "Open MPI"):
            doctor = f"rmaguard doctor --probes messages --mpi right.{mpi} -- {SRUN[mpi]}"
            self.assertRegex(self.shell(doctor, 0), rf"(?s)Library: +{name}.*pass +messages")


if __name__ == "__main__":
    unittest.main()
