"""However doctor ends, nothing that it started is left."""
import contextlib
import json
import os
import re
import signal
import time
import unittest
from pathlib import Path

from doctor import FAMILIES, UNFINISHED, DoctorTest, launcher

# A launcher that starts no probe, and leaves a process in its own session that ignores SIGTERM.
STUBBORN = ["sh", "-c", "(trap '' TERM; exec setsid sleep 60) & exec sleep 60"]


class Supervision(DoctorTest):
    def processes(self, file="cmdline"):
        """That file of each process that has inherited this test's TMPDIR."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"TMPDIR={self.folder}".encode() in (process / "environ").read_bytes():
                    found.append((process / file).read_text())
        return found

    def await_that(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            self.assertLess(time.monotonic(), deadline, self.processes())
            time.sleep(0.05)

    def test_time_running_out_is_no_pass(self):
        began = time.monotonic()
        out = self.doctor("--time-limit", "3", *STUBBORN, status=UNFINISHED)[0]
        self.assertLess(time.monotonic() - began, 4.5)
        self.assertRegex(out, "unfinished startup: time ran out before the launcher had started")
        self.assertIn("this is not a pass", out)
        self.assertEqual(self.processes(), [])

    def test_ctrl_c_ends_a_job_that_hangs_and_still_reports(self):
        for family in FAMILIES:
            doctor = self.start("--format", "json", "--time-limit", "15",
                                "--probes", "shared-order,progress,threads",
                                *launcher(family, fault="no-progress"))
            next(line for line in doctor.stderr if "probing progress" in line)
            segments = re.findall(r"/dev/shm/\S+", "".join(self.processes("maps")))
            os.killpg(doctor.pid, signal.SIGINT)
            report = json.loads(doctor.communicate(timeout=20)[0])
            self.assertEqual(doctor.returncode, 128 + signal.SIGINT)
            self.expect(report["probes"][1], "pass")
            self.expect(report["probes"][2], "unfinished", "^interrupted")
            self.expect(report["probes"][3], "unfinished", "not run: interrupted")
            self.assertEqual(self.processes(), [])
            self.assertEqual(list(filter(os.path.exists, segments)), [])

    def test_the_job_does_not_outlive_a_kill(self):
        doctor = self.start(*STUBBORN)
        self.await_that(lambda: self.processes().count("sleep\x0060\0") == 2)
        os.killpg(doctor.pid, signal.SIGKILL)
        self.await_that(lambda: not self.processes())


if __name__ == "__main__":
    unittest.main()
