"""`run` is to signals what the launcher would have been, and always reports and cleans up."""
import fcntl
import os
import signal
import subprocess
import sys
import termios
import unittest

from journals import END, finding, process
from support import ERRORS, CommandTest, read_until

# Names each signal that it gets, until SIGTERM, which is the last to be taken of those pending.
LISTENER = """
import signal
signals = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2,
           signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, signals)
print("ready", flush=True)
while (number := signal.sigwait(signals)) != signal.SIGTERM:
    print(number.name, flush=True)
"""


class Signals(CommandTest):
    def listener(self, *wrapper, **options):
        job = self.start("run", *wrapper, sys.executable, "-c", LISTENER, **options)
        read_until(job.stdout, "ready\n")
        return job

    def listener_on_terminal(self, *wrapper):
        outer, inner = os.openpty()
        terminal = self.enter(open(outer, "wb", buffering=0))
        job = self.listener(*wrapper, stdin=self.enter(open(inner, "rb")),
                            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        return job, terminal

    def enter(self, file):
        self.addCleanup(file.close)
        return file

    def test_each_signal_is_passed_on(self):
        job = self.listener()
        for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2"):
            job.send_signal(getattr(signal, name))
            self.assertEqual(read_until(job.stdout, "\n"), f"{name}\n")
        job.terminate()
        self.finish(job, 0)

    def test_a_terminal_s_signal_arrives_once(self):
        job, terminal = self.listener_on_terminal()
        job.send_signal(signal.SIGSTOP)  # so that a second SIGINT could not merge with the first
        os.waitpid(job.pid, os.WUNTRACED)
        terminal.write(b"\x03")
        read_until(job.stdout, "SIGINT\n")
        job.send_signal(signal.SIGCONT)
        job.terminate()
        self.assertEqual(self.finish(job, 0).stdout, "")

    def test_a_terminal_s_signal_reaches_a_job_that_left_the_group(self):
        job, terminal = self.listener_on_terminal("setsid")
        terminal.write(b"\x03")
        self.assertEqual(read_until(job.stdout, "\n"), "SIGINT\n")

    def test_a_hang_up_reaches_the_job(self):
        job, terminal = self.listener_on_terminal()
        terminal.close()
        self.assertEqual(read_until(job.stdout, "\n"), "SIGHUP\n")

    def test_a_killed_job_is_reported_and_cleaned_up(self):
        for flags, status in (("", 128 + signal.SIGTERM), ("--enforce", ERRORS)):
            script = f"{self.leaving(process(), finding())}; echo ready; exec sleep 60"
            job = self.start("run", *flags.split(), "sh", "-c", script)
            read_until(job.stdout, "ready")
            job.terminate()
            self.assertIn("[op-outside-epoch]", self.finish(job, status).stderr)
            self.assertEqual(list(self.work.iterdir()), [])

    def test_the_job_does_not_outlive_a_killed_run(self):
        job = self.listener()
        job.kill()
        self.finish(job, -signal.SIGKILL)  # returns only once the job has closed its stdout

    def test_the_job_inherits_the_signal_state_that_it_would_have(self):
        def ignore_some():
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        show = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
        self.assertEqual(self.rmaguard("run", *show, preexec_fn=ignore_some).stdout,
                         subprocess.check_output(show, preexec_fn=ignore_some, text=True))

    def test_a_closed_stderr_changes_neither_status_nor_cleaning_up(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.rmaguard("run", "--enforce", "sh", "-c", self.leaving(process(), finding(), END),
                      stderr=self.enter(open(writer, "w")), status=ERRORS)
        self.assertEqual(list(self.work.iterdir()), [])


if __name__ == "__main__":
    unittest.main()
