"""The command around real MPI jobs on this host."""
import os
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from support import ERRORS, HERE, UNCHECKED, CommandTest, read_until

JOB = os.environ["TEST_JOB"]
MPIEXEC = [os.environ["TEST_MPIEXEC"]]
if os.environ["TEST_FAMILY"] == "openmpi":
    MPIEXEC += ("--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca osc ^ucx "
                "--mca btl self,vader --mca oob_tcp_if_include lo "
                "--mca odls_base_sigkill_timeout 0").split()
TWO_RANKS = [*MPIEXEC, "-n", "2"]
PUT_LINE = next(number for number, line in enumerate((HERE / "job.c").read_text().splitlines(), 1)
                if "/* the put */" in line)
ABORT_STATUS, FAIL_STATUS = 9, 5


class Jobs(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment.update(UCX_TLS="self,sm", UCX_LOG_LEVEL="error")

    def run_job(self, flags, steps, status):
        return self.rmaguard("run", *flags.split(), "--out", self.out, *TWO_RANKS, JOB,
                             *steps.split(), status=status)

    def test_a_correct_job_passes_with_one_line(self):
        result = self.rmaguard("run", "--enforce", *TWO_RANKS, JOB, "right", "speak")
        self.assertEqual(result.stdout, "spoken\n")
        self.assertRegex(result.stderr, r"^rmaguard: 0 errors, 0 warnings on 2 ranks\. "
                                        r"Checked: rules\. Not checked: [^.]*\. "
                                        r"1 window served by rmaguard\.\n$")
        self.assertEqual(list(self.work.iterdir()), [])

    def test_an_error_on_every_rank_is_printed_once(self):
        stderr = self.run_job("", "wrong wrong wrong", 0).stderr
        self.assertEqual(stderr.count("[op-outside-epoch]"), 1, stderr)
        self.assertIn(f"job.c:{PUT_LINE}\n", stderr)
        self.assertIn("6 times on ranks 0, 1", stderr)

    def test_enforcing_lets_the_job_finish(self):
        result = self.run_job("--enforce --error-exitcode 3", "wrong speak", 3)
        self.assertEqual(result.stdout, "spoken\n")

    def test_halt_does_not(self):
        result = self.run_job("--halt", "wrong speak", ERRORS)
        self.assertNotIn("spoken", result.stdout)
        self.assertEqual(result.stderr.count("[op-outside-epoch]"), 1, result.stderr)

    def test_an_error_outlives_an_abort(self):
        self.run_job("--enforce", "wrong abort", ERRORS)
        self.assertFalse(self.report()["complete"])

    def test_a_job_that_fails_by_itself_keeps_its_status(self):
        self.run_job("--enforce", "right fail", FAIL_STATUS)
        self.run_job("--enforce", "right abort", ABORT_STATUS)

    def test_options_reach_the_library(self):
        self.run_job("--enforce --checks races --fixups shared,locks", "right", 0)
        self.assertEqual(self.report()["checks"], "races")
        self.assertEqual(self.report()["jobs"][0]["fixups"], ["locks", "shared"])

    def test_several_jobs_are_one_run_and_a_reused_folder_is_not(self):
        script = "; ".join(shlex.join([*TWO_RANKS, JOB, step]) for step in ("wrong", "wrong"))
        self.rmaguard("run", "--enforce", "--out", self.out, "sh", "-c", script, status=ERRORS)
        report = self.report()
        self.assertEqual([job["ranks"] for job in report["jobs"]], [2, 2])
        self.assertEqual([(f["count"], f["ranks"]) for f in report["findings"]], [(4, [0, 1])])
        self.run_job("--enforce", "right", 0)
        self.rmaguard("report", "--enforce", self.out)

    def test_a_program_without_mpi_does_not_pass(self):
        self.rmaguard("run", "--enforce", *TWO_RANKS, "true", status=UNCHECKED)

    def test_nor_does_an_unchecked_job_among_checked_ones(self):
        checked = shlex.join([*TWO_RANKS, JOB, "right"])
        lost = shlex.join([*TWO_RANKS, "env", "-u", "LD_PRELOAD", JOB, "right"])
        said = self.rmaguard("run", "--enforce", "sh", "-c", f"{checked}; {lost}", status=UNCHECKED)
        self.assertIn("no journal from 1 of the 2 jobs", said.stderr)
        self.rmaguard("run", "--enforce", "sh", "-c", f"{MPIEXEC[0]} --version; {checked}")
        self.rmaguard("run", "--enforce", "sh", "-c", f"{MPIEXEC[0]} -v --version; {checked}")

    def test_a_job_with_a_preload_or_an_environment_of_its_own_is_checked(self):
        wrong = [*TWO_RANKS, JOB, "wrong"]
        kept = [f"{name}={self.environment[name]}" for name in ("PATH", "UCX_TLS", "UCX_LOG_LEVEL")]
        script = (f"{shlex.join([*TWO_RANKS, JOB, 'right'])}; "
                  f"LD_PRELOAD=libm.so.6 {shlex.join(wrong)}; "
                  f"{shlex.join(['env', '-i', *kept, *wrong])}")
        self.rmaguard("run", "--enforce", "--out", self.out, "sh", "-c", script, status=ERRORS)
        report = self.report()
        self.assertTrue(report["complete"])
        self.assertEqual([finding["count"] for finding in report["findings"]], [4])

    def test_a_script_s_own_folder_takes_no_job_from_the_run(self):
        for setting in "RMAGUARD_OUT=elsewhere", "RMAGUARD_OUT=", "env -u RMAGUARD_OUT":
            with self.subTest(setting):
                self.beside_a_checked_job(
                    f"{setting} {shlex.join([*TWO_RANKS, JOB, 'wrong'])}; true", ERRORS)

    def test_a_job_that_can_make_no_file_does_not_pass(self):
        isolate = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
        if subprocess.run([*isolate, "true"], check=False).returncode:
            self.skipTest("mount namespaces are not allowed")
        job = shlex.join([*TWO_RANKS, JOB, "right"])
        script = f'{job}; n=0; while touch "$RMAGUARD_OUT/$n"; do n=$((n + 1)); done; {job}; true'
        command, self.command = self.command, Path("unshare")
        said = self.rmaguard(*isolate[1:], "sh", "-c",
                             'mkdir few && mount -t tmpfs -o nr_inodes=12 none few && exec "$@"',
                             "sh", command, "run", "--enforce", "--out", "few", "sh", "-c", script,
                             status=UNCHECKED)
        self.assertIn("no journal from 1 of the 2 jobs", said.stderr)

    def test_a_job_that_is_not_counted_makes_up_for_no_unchecked_one(self):
        lost = shlex.join([*TWO_RANKS, "env", "-u", "LD_PRELOAD", JOB, "right"])
        uncounted = f"RMAGUARD_LAUNCHER=1 {shlex.join([*TWO_RANKS, JOB, 'right'])}"
        self.rmaguard("run", "--enforce", "sh", "-c", f"{uncounted}; {lost}", status=UNCHECKED)
        self.rmaguard("run", "--enforce", "sh", "-c", uncounted)

    def test_each_way_of_starting_a_program_keeps_its_own_preload_and_ours(self):
        result = self.rmaguard("run", os.environ["TEST_STARTER"])
        ours = self.command.parent.parent / "lib" / "librmaguard.so"
        self.assertEqual(result.stdout.splitlines(), [f"{ours}:libm.so.6 of the run"] * 12)

    def beside_a_checked_job(self, script, status=0):
        return self.rmaguard("run", "--enforce", "sh", "-c",
                             f"{shlex.join([*TWO_RANKS, JOB, 'right'])}; {script}", status=status)

    def mock(self, *names):
        """Stand-ins that run nothing."""
        self.environment["PATH"] = f"{self.work}:{self.environment['PATH']}"
        for name in names:
            shutil.copy("/bin/true", self.work / name)

    def test_a_job_may_hide_behind_ssh_or_sudo(self):
        self.mock("ssh", "sudo", "docker")
        for script in ("ssh -p 22 node mpiexec -n 2 app", "ssh node 'cd work && ./test.sh'",
                       "echo make check | ssh node", "sudo -u ls make check", "env sudo -i",
                       "docker run image sh -c 'mpirun app'", "ssh node ./test",
                       "sudo A=/bin/ls make", "ssh node 'MODE=\"test\" make'"):
            with self.subTest(script):
                self.assertRegex(self.beside_a_checked_job(script, UNCHECKED).stderr,
                                 "cannot follow (ssh|sudo|docker),")

    def test_their_ordinary_uses_hide_none(self):
        self.mock("ssh", "sudo", "docker")
        self.beside_a_checked_job(
            "ssh -o BatchMode=yes -p22 node 'mkdir -p a 2>&1 && /bin/ls a | wc -l'; ssh -V; "
            "ssh -fNL 1:a:2 node; sudo -n true; sudo -v; sudo -u me -- rm -r mpiexec; docker ps; "
            "RMAGUARD_LAUNCHER=1 ssh node ./clean-up; env echo mpiexec; sudo A=b/c apt-get update")

    def test_a_static_program_hides_a_job_only_if_it_drops_the_preload(self):
        static, job = os.environ["TEST_STATIC_ENV"], shlex.join([*TWO_RANKS, JOB, "right"])
        # Open MPI's agent would give the preload back.
        lost = shlex.join([*TWO_RANKS, "env", "-u", "LD_PRELOAD", JOB, "right"])
        self.assertIn(f"cannot follow {Path(static).name},",
                      self.beside_a_checked_job(f"{static} LD_PRELOAD {lost}", UNCHECKED).stderr)
        self.beside_a_checked_job(f"{static} OTHER {job}; {static} LD_PRELOAD true")

    def test_srun_counts_as_a_launcher_if_it_withholds_the_environment(self):
        srun = shutil.copy("/bin/true", self.work / "srun")
        self.beside_a_checked_job(f"{srun} --export=ALL hostname; {srun} --export ALL hostname; "
                                  f"{srun} ./plot --export-csv")
        for flags in "--export=NONE", "--export NONE", "--container-image=x --export=ALL":
            self.beside_a_checked_job(f"{srun} {flags} app", UNCHECKED)

    @unittest.skipIf(os.environ["TEST_FAMILY"] == "openmpi", "it makes no window on one process")
    def test_a_program_run_by_itself_makes_up_for_no_unchecked_job(self):
        lost = shlex.join([*TWO_RANKS, "env", "-u", "LD_PRELOAD", JOB, "right"])
        self.rmaguard("run", "--enforce", "sh", "-c", f"{JOB} right; {lost}", status=UNCHECKED)
        self.rmaguard("run", "--enforce", "sh", "-c", f"{JOB} right")

    @unittest.skipIf(os.environ["TEST_FAMILY"] == "openmpi", "its ranks need its variables")
    def test_nor_does_a_job_of_another_launcher(self):
        name = str(Path(MPIEXEC[0]).with_name("other"))
        other = shlex.join(["exec", "-a", name, *TWO_RANKS, "env", "-u", "MPI_LOCALRANKID", JOB,
                            "right"])
        lost = shlex.join([*TWO_RANKS, "env", "-u", "LD_PRELOAD", JOB, "right"])
        self.rmaguard("run", "--enforce", "bash", "-c", f"({other}); {lost}", status=UNCHECKED)
        self.rmaguard("run", "--enforce", "bash", "-c", other)

    def test_one_rank_without_the_preload_neither_passes_nor_hangs(self):
        result = self.rmaguard("run", "--enforce", *MPIEXEC, "-n", 1, JOB, "right", "speak", ":",
                               "-n", 1, "env", "-u", "LD_PRELOAD", JOB, "right", "speak",
                               status=UNCHECKED)
        self.assertEqual(result.stdout, "spoken\n")
        self.assertIn("no journal from rank 1 of 2", result.stderr)

    def test_a_rank_that_cannot_write_reports_and_enforces_by_itself(self):
        result = self.rmaguard("run", "--enforce", *TWO_RANKS, "env", "RMAGUARD_RUN_OUT=elsewhere",
                               JOB, "wrong", status=ERRORS)
        self.assertIn("[op-outside-epoch]", result.stderr)

    def test_a_hung_job_shows_its_finding_and_can_be_ended(self):
        job = self.start("run", "--enforce", *TWO_RANKS, JOB, "wrong", "hang")
        read_until(job.stderr, "[op-outside-epoch]")
        job.terminate()
        stderr = self.finish(job, ERRORS).stderr
        self.assertNotIn("[op-outside-epoch]", stderr)
        self.assertIn("ranks 0, 1: did not get through MPI_Finalize", stderr)
        self.assertEqual(list(self.work.iterdir()), [])

    def test_exec_inside_run(self):
        self.rmaguard("run", "--enforce", *TWO_RANKS, self.command, "exec", JOB, "right")

    def test_exec_inside_the_launcher_and_then_report(self):
        command, self.command = self.command, Path(MPIEXEC[0])
        result = self.rmaguard(*TWO_RANKS[1:], command, "exec", "--out", self.out, JOB, "wrong",
                               env={"RMAGUARD_ENFORSE": "1"})
        self.assertIn("[op-outside-epoch]", result.stderr)
        self.assertEqual(result.stderr.count("RMAGUARD_ENFORSE"), 1, result.stderr)
        self.command = command
        self.assertTrue(self.report()["complete"])
        self.rmaguard("report", "--enforce", self.out, status=ERRORS)

    def test_an_installation_in_a_path_with_a_space(self):
        self.install("my tools")
        self.run_job("--enforce", "right", 0)

    def test_intel_s_ilp64_flag_keeps_the_preload(self):
        launcher = self.scratch / "mpiexec"
        launcher.symlink_to("/bin/echo")
        self.assertRegex(self.rmaguard("run", launcher, "-ilp64", "./app", "-ilp64").stdout,
                         r"^-genv LD_PRELOAD=\S+librmaguard.so:libmpi_ilp64.so ./app -ilp64$")

    def test_the_program_s_own_arguments_are_not_taken_for_the_launcher_s(self):
        words = "-genvnone -env LD_PRELOAD x -envlist y"
        self.assertEqual(self.rmaguard("run", *MPIEXEC, "-n", 1, "echo", *words.split()).stdout,
                         f"{words}\n")


if __name__ == "__main__":
    unittest.main()
