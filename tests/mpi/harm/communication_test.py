"""rmaguard's own messages and memory stay out of the program's way."""
from preload import BOTH_DONE, SETUP, PreloadTest
from runner.declarations import SUITE, Run
from runner.launch import Outcome, execute, skip_without_namespaces

PRELOAD = f"LD_PRELOAD={SETUP.library}"
ENFORCED = ["env", PRELOAD, "RMAGUARD_ENFORCE=1"]
NO_PMI_PORT = "its launcher has no -pmi-port"


def job(scenario, window="none"):
    return [*SETUP.program(SUITE / "harm/communication/job.c"), scenario, window]


class MissingPreload(PreloadTest):
    def run_without(self, run: Run, absent: int, *flags: str) -> Outcome:
        rank = "${PMI_RANK:-${PMI_ID:-$PMIX_RANK}}"
        script = f'[ "{rank}" = {absent} ] || export {PRELOAD}; exec "$@"'
        outcome = execute([*SETUP.launcher(run), *flags, "sh", "-c", script, "sh",
                           *job("receives_anything")], self.folder)
        self.assert_ends(outcome, 0, [f"rank {rank} is done" for rank in range(run.ranks)])
        return outcome

    def assert_unharmed(self, run: Run, absent: int, *flags: str) -> None:
        outcome = self.run_without(run, absent, *flags)
        self.assert_says(outcome, f"rank {absent} does not run rmaguard\\. ", None)
        self.assert_says(outcome, "is not fully checked", run.ranks - 1)

    def test_a_rank_between_two_others(self) -> None:
        self.assert_unharmed(Run(ranks=4), absent=1)

    def test_a_rank_that_one_on_another_host_talks_to_meanwhile(self) -> None:
        self.skip_on("mpich5,mvapich4", "across hosts, a wildcard receive may never complete")
        self.assert_unharmed(Run(ranks=4, hosts=2), absent=1)

    def test_the_first_rank_on_another_host(self) -> None:
        self.assert_unharmed(Run(hosts=2), absent=0)

    def test_a_late_rank_is_not_missing(self) -> None:
        outcome = execute([*SETUP.launcher(Run()), *ENFORCED,
                           f"{PRELOAD}:{SETUP.programs}/liblate-rank.so",
                           *job("receives_anything")], self.folder)
        self.assert_ends(outcome, 0, BOTH_DONE)

    def test_a_fetch_that_times_out_on_one_side_is_repeated(self) -> None:
        if SETUP.family != "openmpi":
            self.skipTest("it does not use PMIx")
        outcome = execute([*SETUP.launcher(Run(hosts=2)), *ENFORCED,
                           f"{PRELOAD}:{SETUP.programs}/libslow-daemon.so",
                           *job("receives_anything")], self.folder)
        self.assert_ends(outcome, 0, BOTH_DONE)
        self.assert_says(outcome, "the daemon answers again")

    def test_a_missing_rank_that_shares_no_transport(self) -> None:
        """Open MPI 5's daemons wait for a key that does not exist."""
        if SETUP.family != "openmpi":
            self.skipTest("it does not use PMIx")
        script = (f'if [ "$PMIX_RANK" = 1 ]; then export OMPI_MCA_btl=self; else export {PRELOAD};'
                  ' fi; exec "$@"')
        for collects in "01":
            with self.subTest(collects=collects):
                outcome = execute([*SETUP.launcher(Run(hosts=2)), "env",
                                   f"OMPI_MCA_pmix_base_collect_data={collects}",
                                   "sh", "-c", script, "sh", *job("sends_nothing")], self.folder)
                self.assert_ends(outcome, 0, BOTH_DONE)
                self.assert_says(outcome, "rank 1 does not run rmaguard")

    def test_a_library_that_connects_to_its_launcher_itself(self) -> None:
        self.skip_on("openmpi4,openmpi5", "PMI_PORT is Hydra's")
        self.skip_on("intel2021,mpich3", NO_PMI_PORT)
        flags = ["-pmi-port", "-localhost", "127.0.0.1"]
        self.assert_unharmed(Run(ranks=4), 1, *flags)
        outcome = execute([*SETUP.launcher(Run()), *flags, *ENFORCED,
                           f"{PRELOAD}:{SETUP.programs}/liblate-rank.so",
                           *job("receives_anything")], self.folder)
        self.assert_ends(outcome, 0, BOTH_DONE)

    def test_without_a_store_ranks_meet_only_on_the_user_s_word(self) -> None:
        self.skip_on("openmpi4,openmpi5", "its launchers all have one")
        self.skip_on("intel2021,mpich3", NO_PMI_PORT)
        # The suffix hides the port from rmaguard, but not from MPICH.
        run, flags = Run(), ["-pmi-port", "-localhost", "127.0.0.1", "sh", "-c",
                             'PMI_PORT=$PMI_PORT:0 exec "$@"', "sh"]
        self.assert_says(self.run_without(run, 1, *flags), "cannot tell.*--all-ranks", None)
        launcher = [*SETUP.launcher(run), *flags, *ENFORCED]
        self.assert_ends(execute([*launcher, *job("receives_anything")], self.folder), 67)
        self.assert_ends(execute([*launcher, "RMAGUARD_ALL_RANKS=1", *job("receives_anything")],
                                 self.folder), 0, BOTH_DONE)
        for _ in range(2):
            execute([*launcher, "RMAGUARD_OUT=out", *job("receives_anything")], self.folder)
        report = execute([SETUP.command, "report", "out"], self.folder)
        self.assertRegex(report.stdout, "on 2 ranks.*Incomplete: ranks 0, 1: ranks are not comp")


class HostMemory(PreloadTest):
    def assert_checked(self, *confinement: str) -> None:
        outcome = execute([*confinement, *SETUP.launcher(Run()), *ENFORCED, "RMAGUARD_CHECKS=races",
                           *job("shares_memory", "shared")], self.folder)
        self.assert_ends(outcome, 0, BOTH_DONE)
        self.assert_says(outcome, "Checked: rules, races")

    def test_a_limit_on_file_size(self) -> None:
        self.skip_on("openmpi5,intel2021", "its own files are larger")
        self.assert_checked("prlimit", f"--fsize={10 << 20}")

    def test_a_read_only_dev_shm(self) -> None:
        if SETUP.family == "openmpi":  # MPICH cannot start there.
            skip_without_namespaces()
            self.assert_checked("unshare", "--mount", "--map-root-user", "sh", "-c",
                                'mount -t tmpfs -o ro tmpfs /dev/shm && exec "$@"', "sh")


class Endings(PreloadTest):
    def enforced(self, scenario: str) -> Outcome:
        return execute([*SETUP.launcher(Run()), *ENFORCED, *job(scenario, "allocate")], self.folder)

    def test_skipping_exit_handlers_hides_no_error(self) -> None:
        self.assert_ends(self.enforced("skips_exit_handlers"), 0)
        for scenario in ("errs_and_skips_exit_handlers", "errs_and_exits_quickly",
                         "errs_and_exits_in_a_handler"):
            with self.subTest(scenario):
                self.assert_ends(self.enforced(scenario), 66)


if SETUP.release == "openmpi5":
    class FaultTolerance(PreloadTest):
        def test_survivors_get_to_the_summary(self) -> None:
            """After that, the library's own MPI_Finalize hangs in about one run of five."""
            for level in "off", "rules", "races":
                with self.subTest(level):
                    outcome = execute([*SETUP.launcher(Run(ranks=4)), "--with-ft", "ulfm",
                                       "--timeout", "10", "env", PRELOAD,
                                       f"RMAGUARD_CHECKS={level}", *job("survives_a_death")],
                                      self.folder)
                    self.assert_says(outcome, "MPI_ERR_PROC_FAILED", 0)
                    self.assert_says(outcome, "on 4 ranks.*Incomplete")
