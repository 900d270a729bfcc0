"""Jobs with little room for shared memory: a container's /dev/shm, or a limit on file size."""
import os
import re

from preload import BOTH_DONE, SETUP, PreloadTest
from runner.declarations import Run
from runner.launch import Command, Outcome, execute

from . import guarded, subject

ISOLATE = ["unshare", "--mount", "--ipc", *(["--user", "--map-root-user"] if os.geteuid() else [])]
# Ranks that were killed may take a moment to go.
SURVEY = """for attempt in $(seq 100); do
  used=$(df -k --output=used /dev/shm | tail -n 1)
  [ $used -lt 16384 ] && break
  sleep 0.1
done
echo "used:" $used; echo "files:" $(ls -A /dev/shm)"""
LIBRARYS_FILES = r"vader_segment|sm_segment|ucx_|mpich_|mpir_"


class SmallSharedMemory(PreloadTest):
    def confined(self, job: Command, options: str = "size=64m") -> Outcome:
        mount = f"mount -t tmpfs -o {options} tmpfs /dev/shm"
        probe = execute([*ISOLATE, "sh", "-c", mount], self.folder)
        if probe.status != 0:
            self.skipTest(f"a private /dev/shm cannot be mounted here: {probe.stderr.strip()}")
        script = f'{mount} || exit; "$@"; status=$?\n{SURVEY}; exit $status'
        return execute([*ISOLATE, "sh", "-c", script, "sh", *job], self.folder)

    def test_a_window_that_is_too_large_is_warned_of(self) -> None:
        outcome = self.confined(guarded(Run(), subject("too_large")))
        self.assert_says(outcome, "^rmaguard: MPI_Win_allocate_shared .*too small.*--shm-size")

    def test_a_page_that_cannot_be_had_is_explained(self) -> None:
        outcome = self.confined(guarded(Run(), subject("crowded_out")))
        self.assertNotEqual(outcome.status, 0, outcome)
        self.assert_says(outcome, "^rmaguard: crash: rank 0 got SIGBUS")
        self.assert_says(outcome, "hint: shared memory is too small.*--shm-size", None)

    def test_windows_that_need_no_room_there(self) -> None:
        self.skip_on("intel2021", "it puts even the window of one rank there")
        # Open MPI's private hosts bring their own /dev/shm; MPICH's cliques use this one.
        for run in Run(ranks=1), *[Run(ranks=4, hosts=2)] * (SETUP.family == "mpich"):
            with self.subTest(run=run):
                outcome = self.confined(guarded(run, subject("too_large")))
                self.assert_ends(outcome, 0, [f"rank {rank} is done" for rank in range(run.ranks)])
                self.assert_says(outcome, "too small", 0)

    def test_untouched_pages_take_no_room(self) -> None:
        self.assert_ends(self.confined(guarded(Run(), subject("sparse_arena"))), 0, BOTH_DONE)

    def test_freed_windows_give_their_room_back(self) -> None:
        outcome = self.confined(guarded(Run(), subject("many_in_turn")))
        self.assert_ends(outcome, 0, BOTH_DONE)
        self.assert_says(outcome, "too small", 0)

    def assert_served(self, outcome: Outcome) -> None:
        self.assert_ends(outcome, 0, BOTH_DONE)
        self.assert_says(outcome, "too small|window-not-served", 0)

    def test_a_read_only_folder(self) -> None:
        self.skip_on("mpich5", "it cannot start there")
        job = guarded(Run(), ["env", "UCX_TLS=self,sysv", *subject("puts_once", "shared")])
        self.assert_served(self.confined(["env", "RMAGUARD_VERBOSE=1", *job], "ro"))

    def test_a_limit_on_file_size(self) -> None:
        self.skip_on("openmpi5,intel2021", "its own files are larger")
        job = guarded(Run(), subject("many_in_turn"))
        self.assert_served(execute(["prlimit", f"--fsize={10 << 20}", *job], self.folder,
                                   {"RMAGUARD_VERBOSE": "1"}))

    def test_a_killed_job_leaves_nothing(self) -> None:
        outcome = self.confined(guarded(Run(), subject("killed_with_a_window")))
        self.assertNotEqual(outcome.status, 0, outcome)
        self.assertIn("has its window", outcome.stdout, outcome)
        survey = dict(re.findall("^(used|files):(.*)", outcome.stdout, re.MULTILINE))
        self.assertLess(int(survey["used"]), 16384, outcome)
        ours = [name for name in survey["files"].split() if not re.match(LIBRARYS_FILES, name)]
        self.assertEqual(ours, [])
