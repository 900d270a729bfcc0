"""The report says whether loads and stores were sampled, and their absence fails nothing."""
import json
import re
import shutil
import subprocess

from preload import SETUP, SUBJECT, PreloadTest
from runner.declarations import Run
from runner.launch import Command, Outcome, execute

# Runs a program under a seccomp filter that answers perf_event_open as its first argument says.
FILTER = r"""
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int argc, char **argv) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET, *argv[1] == 'k' ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (argc > 2 && !prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, steps}))
        execv(argv[2], argv + 2);
    return 1;
}
"""


class Sampling(PreloadTest):
    def run_legal(self, flags: Command, *prefix: str) -> Outcome:
        job = execute([SETUP.command, "run", "--out", "out", "--enforce", "--checks", "races",
                       *flags, "--", *SETUP.launcher(Run()), *prefix, *SETUP.program(SUBJECT),
                       "legal", "allocate"], self.folder)
        self.assertEqual(job.status, 0, job)
        self.assert_says(job, r"Checked: rules, races\. Not checked: memory")
        return job

    def assert_unsampled(self, job: Outcome, reason: str) -> None:
        self.assert_says(job, f"Loads and stores were not sampled, since .*{reason}")
        report = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        sampling = json.loads(report.stdout)["sampled"]
        self.assertFalse(sampling["ran"])
        self.assertRegex(sampling["reason"], reason)

    def under_filter(self, answer: str, *flags: str) -> Outcome:
        subprocess.run(["cc", "-xc", "-", "-o", self.folder / "filter"], input=FILTER, text=True,
                       check=True)
        return self.run_legal(flags, "./filter", answer)

    def run_planted(self, name: str, mistake: int, seconds: float) -> Outcome:
        program = SETUP.programs.parents[2] / "bench" / SETUP.programs.name / "planted"
        if not program.exists():
            self.skipTest("the benchmarks are not built for this library")
        job = execute([SETUP.command, "run", "--halt", "--checks", "races", "--sample", "50", "--",
                       *SETUP.launcher(Run()), program, name, str(mistake), "1", str(seconds)],
                      self.folder)
        if reason := re.search("were not sampled, since (.*)", job.stderr):
            self.skipTest(reason[1])
        return job

    def test_a_neighbour_reads_a_shared_window_too_early(self) -> None:
        job = self.run_planted("shared-ring", 3, 30)
        self.assert_says(job, r"error: .*\[race-shared-memory\]", None)

    def test_the_correct_programs_draw_nothing(self) -> None:
        for name in "halo", "pipeline", "hash-table", "shared-ring":
            self.assert_says(self.run_planted(name, 0, 0.3), "0 errors, 0 warnings")

    def test_it_is_switched_off(self) -> None:
        self.assert_unsampled(self.run_legal(["--sample", "0"]), "--sample is 0")

    def test_a_filter_that_kills_is_not_tried(self) -> None:
        self.assert_unsampled(self.under_filter("kill"), "seccomp filter.*--sample")

    def test_the_call_is_forbidden(self) -> None:
        self.assert_unsampled(self.under_filter("refuse", "--sample", "5"), "perf_event_paranoid")

    def test_a_debugger_keeps_its_watchpoints(self) -> None:
        if not shutil.which("gdb"):
            self.skipTest("gdb is not installed")
        job = self.run_legal(["--sample", "5"], "gdb", "-batch", "-nx", "-ex", "run", "--args")
        self.assert_unsampled(job, "a debugger")
