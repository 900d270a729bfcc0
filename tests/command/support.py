"""What the command's tests share. CMakeLists.txt sets the TEST_* variables."""
import contextlib
import json
import os
import select
import shutil
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import journals

COMMAND = Path(os.environ["TEST_COMMAND"])
LIBRARY = COMMAND.resolve().parent.parent / "lib" / "librmaguard.so"
OTHER_TOOL = os.environ["TEST_OTHER_TOOL"]
HERE = Path(__file__).resolve().parent
LIMIT_S = 60
USAGE, ERRORS, UNCHECKED = 2, 66, 67
RUN_FOLDER = '"$RMAGUARD_OUT/run-$RMAGUARD_RUN"'  # as a job's shell finds it


def end(process):
    """Ends what a test left running; politely first, so that a launcher takes its ranks along."""
    if process.poll() is None:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(10)
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)


def read_until(stream, text):
    """Reads a pipe or terminal up to `text`, and no further."""
    seen = b""
    deadline = time.monotonic() + LIMIT_S
    while not seen.endswith(text.encode()):
        ready = select.select([stream], [], [], max(0, deadline - time.monotonic()))[0]
        byte = os.read(stream.fileno(), 1) if ready else b""
        if not byte:
            raise AssertionError(f"{text!r} did not come, only {seen!r}")
        seen += byte
    return seen.decode()


class CommandTest(unittest.TestCase):
    """Each test has an empty working directory, `work`, and a `scratch` folder around it."""

    maxDiff = None

    def setUp(self):
        self.scratch = Path(tempfile.mkdtemp(prefix="rmaguard-test-")).resolve()
        self.addCleanup(shutil.rmtree, self.scratch)
        self.work = self.scratch / "work"
        self.work.mkdir()
        self.out = self.scratch / "out"
        self.run_folder = self.out / f"run-{journals.RUN}"
        self.command = COMMAND
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(("RMAGUARD_", "LD_PRELOAD"))}

    def start(self, *arguments, env=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "cwd": self.work, **options}
        process = subprocess.Popen([self.command, *map(str, arguments)], start_new_session=True,
                                   env={**self.environment, **(env or {})}, encoding="utf-8",
                                   errors="backslashreplace", **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(end, process)
        return process

    def finish(self, process, status, stdin=None):
        stdout, stderr = process.communicate(stdin, timeout=LIMIT_S)
        if status is not None:
            self.assertEqual(process.returncode, status, f"{process.args}\n{stdout}{stderr}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def rmaguard(self, *arguments, status=0, **options):
        """Runs the command and holds it to that exit status, unless that is None."""
        return self.finish(self.start(*arguments, **options), status)

    def report(self, folder=None):
        return json.loads(self.rmaguard("report", "--format", "json", folder or self.out).stdout)

    def write(self, header, *records):
        return journals.write(self.run_folder, header, *records)

    def leaving(self, header, *records):
        """Shell code by which a job under `run` leaves this journal, whole or not at all."""
        path = journals.write(tempfile.mkdtemp(dir=self.scratch), header, *records)
        return f"mv '{path}' {RUN_FOLDER}"

    def install(self, name, library=True):
        """From here on the test uses a copy of rmaguard, in a folder of that name."""
        prefix = self.scratch / name
        (prefix / "bin").mkdir(parents=True)
        self.command = Path(shutil.copy(COMMAND, prefix / "bin"))
        if library:
            shutil.copytree(LIBRARY.parent, prefix / "lib")
        return prefix
