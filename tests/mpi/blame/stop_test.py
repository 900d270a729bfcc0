"""--stop, under a real gdb."""
import os
import re
import subprocess
import threading
import time
from pathlib import Path

from blame import BlameTest
from preload import SETUP
from runner.declarations import Run
from runner.launch import Outcome, execute

GDB = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off"]


class Stop(BlameTest):
    def setUp(self) -> None:
        super().setUp()
        self.skip_on("address,thread", "the sanitizers' runtimes do not run under a debugger")
        self.program = [*SETUP.program(self.source), "no_epoch", "allocate"]
        self.launcher = SETUP.launcher(Run(ranks=1))

    def assert_is_in_the_call(self, backtrace: str) -> None:
        put, caller = self.lines("put", "old_solver")
        self.assertRegex(backtrace, rf"(?s)wrap_Put.* put .*callers\.c:{put}\n"
                                    rf"[^\n]* old_solver .*callers\.c:{caller}\n")

    def test_trap_stops_a_debugger_once(self) -> None:
        job = [*self.launcher, *GDB, "-ex", "run", "-ex", "bt", "-ex", "continue", "--args"]
        outcome = self.run_job([*job, *self.program], "--stop", "trap")
        self.assert_is_in_the_call(outcome.stdout)
        self.assertEqual(outcome.stdout.count("SIGTRAP"), 1, outcome)
        self.assert_ends(outcome, 0, ["rank 0 is done"])

    def test_abort_leaves_a_core(self) -> None:
        outcome = self.run_job([*self.launcher, *self.program], "--stop", "abort", "--enforce")
        self.assert_ends(outcome, 66, [])
        self.assert_says(outcome, "^rmaguard: crash:", 0)
        if not Path("/proc/sys/kernel/core_pattern").read_text().startswith("core"):
            self.skipTest("this system keeps its cores elsewhere")
        (core,) = self.folder.glob("core*")
        gdb = execute([*GDB, "-ex", "bt", self.program[0], core], self.folder)
        self.assert_is_in_the_call(gdb.stdout)

    def test_wait_holds_the_rank_until_a_debugger_has_been_there(self) -> None:
        log = self.folder / "stderr"
        log.touch()
        job = [*self.launcher, "sh", "-c", f'exec "$@" 2>{log}', "sh", *self.program]
        outcomes: list[Outcome] = []
        thread = threading.Thread(target=lambda: outcomes.append(
            self.run_job(job, "--stop", "wait", "--enforce", "--stall-time", "1")))
        thread.start()
        self.addCleanup(thread.join)
        while not (told := re.search(r"On (\S+), run: gdb -p (\d+)", log.read_text())):
            self.assertTrue(thread.is_alive(), outcomes)
            time.sleep(0.05)
        self.assertEqual(told[1], os.uname().nodename)
        self.assertIn("[op-outside-epoch]", log.read_text())
        time.sleep(2.5)  # past the stall time, which must not end the job
        self.assert_is_in_the_call(subprocess.run([*GDB, "-ex", "bt", "-p", told[2]], timeout=60,
                                                  capture_output=True, text=True).stdout)
        thread.join()
        self.assert_ends(outcomes[0], 66, ["rank 0 is done"])
