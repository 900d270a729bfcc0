"""`exec`, alone and inside `run`."""
import unittest

from journals import END, process
from support import UNCHECKED, CommandTest


class Exec(CommandTest):
    def test_it_becomes_the_program_and_leaves_nothing(self):
        job = self.start("exec", "sh", "-c", "echo $$; exit 5")
        result = self.finish(job, 5)
        self.assertEqual((result.stdout, result.stderr), (f"{job.pid}\n", ""))
        self.assertEqual(list(self.work.iterdir()), [])

    def test_out_gets_a_marker_that_the_library_can_find(self):
        result = self.rmaguard("exec", "--out", "a/b", "printenv", "RMAGUARD_OUT",
                               "RMAGUARD_LAUNCH")
        out, launch = result.stdout.splitlines()
        self.assertEqual(out, str(self.work / "a/b"))
        self.assertEqual([path.name for path in (self.work / "a/b").iterdir()],
                         [f"launch-{launch}"])

    def test_an_unchecked_launch_displaces_a_clean_run(self):
        self.rmaguard("run", "--out", self.out, "sh", "-c", self.leaving(process(), END))
        self.rmaguard("report", "--enforce", self.out)
        self.rmaguard("exec", "--out", self.out, "true")
        self.rmaguard("report", "--enforce", self.out, status=UNCHECKED)

    def test_inside_run_it_joins_and_says_what_has_no_effect(self):
        result = self.rmaguard("run", "--out", self.out, self.command, "exec", "--out", "other",
                               "--enforce", "sh", "-c", self.leaving(process(), END))
        self.assertIn("exec --out has no effect", result.stderr)
        self.assertIn("exec --enforce has no effect", result.stderr)
        self.assertEqual(len(self.report()["jobs"]), 1)
        self.assertEqual(list(self.work.iterdir()), [])

    def test_inside_an_enforcing_run_it_says_that_strict_has_no_effect(self):
        result = self.rmaguard("run", "--enforce", self.command, "exec", "--strict", "true",
                               status=UNCHECKED)
        self.assertIn("exec --strict has no effect", result.stderr)

    def test_inside_run_an_unchecked_launch_is_noticed_beside_a_checked_job(self):
        job = f"'{self.command}' exec true; {self.leaving(process(), END)}"
        result = self.rmaguard("run", "--enforce", "--out", self.out, "sh", "-c", job,
                               status=UNCHECKED)
        self.assertIn("1 process that rmaguard exec started", result.stderr)
        run, = self.out.glob("run-*")
        for folder in (self.out, run, f"{run}/."):
            self.rmaguard("report", "--enforce", folder, status=UNCHECKED)


if __name__ == "__main__":
    unittest.main()
