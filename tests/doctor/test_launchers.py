"""Finding the launcher's library, keeping it bare, and what wrong use gets."""
import os
import unittest

from doctor import COMMAND, UNFINISHED, USAGE, DoctorTest, any_family, launcher, mpiexec

RMAGUARD = COMMAND.resolve().parent.parent / "lib" / "librmaguard.so"


class WrongUse(DoctorTest):
    def refused(self, words, message, status=USAGE):
        out, err = self.doctor(*words, status=status)
        self.assertEqual(out, "")
        self.assertRegex(err, message)

    def test_a_bad_value_is_named_with_its_choices(self):
        for words, message in {
            "": "usage: rmaguard doctor",
            "--enforce true": "no flag '--enforce'.*--probes",
            "--format sarif true": "'sarif'.*text or json",
            "--probes messages,atoms true": "'atoms'.*atomicity",
            "--probes= true": "'' for --probes",
            "--time-limit 1 true": "'1'.*from 3",
            "--time-limit 30s true": "'30s'",
            "--mpi lam true": "'lam'.*mpich, openmpi, abi",
            "--mpi /usr true": "not a file",
            "--mpi /etc/passwd env": "cannot load the MPI library: /etc/passwd",
            f"--mpi {RMAGUARD} env": "not an MPI library",
        }.items():
            with self.subTest(words):
                self.refused(words.split(), message)

    def test_a_launcher_that_does_not_exist(self):
        self.refused(["no-such-launcher"], "no-such-launcher: command not found", status=127)

    def test_a_launcher_that_does_not_tell_its_mpi(self):
        self.refused(["env"], "does not tell which MPI.*--mpi")

    def test_a_launcher_of_another_library(self):
        mpiexec("mpich")
        self.refused(["--mpi", "mpich", "sh", "-c", '"$@" & "$@"; wait', "sh"],
                     "does not fit .*libmpi.*each of its 2 processes takes itself for rank 0 of 1")


class Launchers(DoctorTest):
    def test_one_that_starts_nothing_is_no_pass(self):
        for status in 0, 1:
            report, probes = self.examine("all", ["sh", "-c", rf"printf 'no\377de'; exit {status}"],
                                          status=UNFINISHED)
            self.expect(probes["startup"], "unfinished", f"status {status} and started no probe")
            self.assertEqual(probes["startup"]["output"], [r"no\xffde"])
            self.assertEqual({probe["result"] for probe in probes.values()}, {"unfinished"})
            self.assertEqual((report["mpi"], report["ranks"], report["hosts"]), (None, 0, []))

    def test_the_library_can_be_named_and_one_rank_is_no_pass(self):
        mpiexec("mpich")
        by_family, probes = self.examine("messages", ["env"], "--mpi", "MPICH", status=UNFINISHED)
        self.expect(probes["messages"], "skipped", "needs 2 ranks")
        real_file = os.path.realpath(by_family["library"])
        by_path = self.examine("startup", ["env"], "--mpi", real_file, status=0)[0]
        self.assertEqual(by_path["library"], by_family["library"])

    def test_tags_before_the_lines_do_no_harm(self):
        program, *flags = launcher()
        tag = {"mpich": "-prepend-rank", "openmpi": "--tag-output"}[any_family()]
        self.assertEqual(self.examine("startup", [program, tag, *flags], status=0)[0]["ranks"], 2)

    def test_rmaguard_is_taken_out_of_the_preloads_and_others_stay(self):
        """The shim aborts beside rmaguard, and its want of threads shows that it is loaded."""
        words = launcher("mpich")
        variables = {"LD_PRELOAD": f"{RMAGUARD}:{os.environ['TEST_FAULTS_mpich']}",
                     "TEST_FAULT": "no-threads"}
        inside = [*words, "env", *map("=".join, variables.items())]
        for command, env in (words, variables), (inside, {}):
            probes = self.examine("threads", command, status=UNFINISHED, env=env)[1]
            self.expect(probes["threads"], "skipped", "MPI_THREAD_MULTIPLE")


if __name__ == "__main__":
    unittest.main()
