"""After the stall time the default level says where ranks spin, and lets the job go on."""
from concurrent.futures import ThreadPoolExecutor

from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run, site_in
from runner.launch import Outcome, execute

SPINNERS = SUITE / "profiling/jobs/spinners.c"


def at(label: str) -> str:
    return rf"at \S*{site_in(SPINNERS, label)}\n.*\n +"


class Spinning(PreloadTest):
    def run_job(self, scenario: str, window: str) -> Outcome:
        # Open MPI 4's default component crashes in a compare-and-swap.
        avoids = SETUP.release == "openmpi4" and (scenario, window) == ("held_spin_lock", "create")
        job = execute([SETUP.command, "run", "--enforce", "--stall-time", "1", "--",
                       *SETUP.launcher(Run()), *SETUP.program(SPINNERS), scenario, window],
                      self.folder, {"OMPI_MCA_osc": "pt2pt"} if avoids else {})
        self.assert_ends(job, 0)
        return job

    def test_spinning_and_waiting(self) -> None:
        with ThreadPoolExecutor(6) as pool:  # These jobs mostly sleep.
            served, created, flag, counter, steps, absent = pool.map(
                self.run_job,
                ("held_spin_lock", "held_spin_lock", "late_flag", "busy_counter", "time_steps",
                 "sleeping_target"),
                ("allocate", "create", "allocate", "allocate", "allocate", "create"))
        for job in served, created:
            self.assert_says(job, rf"rank 1, .*{at('swap')}polls rank 0 at displacement 3, and "
                                  rf"keeps reading 7\n +#1 .*{site_in(SPINNERS, 'acquire')}", None)
            self.assert_says(job, rf"rank 0, .*{at('swap')}last offered 7", None)
        self.assert_says(flag, rf"rank 1, .*{at('sync')}polls the window's memory", None)
        for job in counter, steps:
            self.assert_says(job, "info", 0)
        self.assert_says(absent, r"waits for rank 0, which has been outside MPI", None)
        self.assert_says(absent, r"hint: .*MPI_Iprobe", None)
