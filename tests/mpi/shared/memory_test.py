"""Jobs that have a /dev/shm as small as a container's, and to themselves."""
import os
import re

from preload import SETUP, PreloadTest
from runner.declarations import Run
from runner.launch import Command, Outcome, execute

from . import guarded, subject

ISOLATE = ["unshare", "--mount", "--ipc", *(["--user", "--map-root-user"] if os.geteuid() else [])]
MOUNT = "mount -t tmpfs -o size=64m tmpfs /dev/shm"
# Ranks that were killed may take a moment to go.
SURVEY = """for attempt in $(seq 100); do
  used=$(df -k --output=used /dev/shm | tail -n 1)
  [ $used -lt 16384 ] && break
  sleep 0.1
done
echo "used:" $used; echo "files:" $(ls -A /dev/shm)"""
LIBRARYS_FILES = r"vader_segment|sm_segment|ucx_|mpich_|mpir_"


class SmallSharedMemory(PreloadTest):
    def confined(self, job: Command) -> Outcome:
        probe = execute([*ISOLATE, "sh", "-c", MOUNT], self.folder)
        if probe.status != 0:
            self.skipTest(f"a private /dev/shm cannot be mounted here: {probe.stderr.strip()}")
        script = f'{MOUNT} || exit; "$@"; status=$?\n{SURVEY}; exit $status'
        return execute([*ISOLATE, "sh", "-c", script, "sh", *job], self.folder)

    def test_creation_fails_on_all_ranks_and_says_why(self) -> None:
        # Open MPI's private hosts bring their own /dev/shm; MPICH's cliques use this one.
        for hosts in (1, 2) if SETUP.family == "mpich" else (1,):
            with self.subTest(hosts=hosts):
                job = guarded(Run(hosts=hosts), subject("too_large_then_small"))
                outcome = self.confined(job)
                self.assert_ends(outcome, 0, ["rank 0 is done", "rank 1 is done"])
                self.assert_says(outcome, "^rmaguard: .*shared memory.* too small", None)

    def test_a_killed_job_leaves_nothing(self) -> None:
        outcome = self.confined(guarded(Run(), subject("killed_with_a_window")))
        self.assertNotEqual(outcome.status, 0, outcome)
        self.assertIn("has its window", outcome.stdout, outcome)
        survey = dict(re.findall("^(used|files):(.*)", outcome.stdout, re.MULTILINE))
        self.assertLess(int(survey["used"]), 16384, outcome)
        ours = [name for name in survey["files"].split() if not re.match(LIBRARYS_FILES, name)]
        self.assertEqual(ours, [])
