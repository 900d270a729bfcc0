"""rmaguard's own messages and memory stay out of the program's way."""
from preload import BOTH_DONE, SETUP, PreloadTest
from runner.declarations import SUITE, Run
from runner.launch import Outcome, execute, skip_without_namespaces

PRELOAD = f"LD_PRELOAD={SETUP.library}"
ENFORCED = ["env", PRELOAD, "RMAGUARD_ENFORCE=1"]


def job(scenario, window="none"):
    return [*SETUP.program(SUITE / "harm/communication/job.c"), scenario, window]


class MissingPreload(PreloadTest):
    def assert_unharmed(self, run: Run, absent: int) -> None:
        script = f'[ "${{PMI_RANK:-$PMIX_RANK}}" = {absent} ] || export {PRELOAD}; exec "$@"'
        outcome = execute([*SETUP.launcher(run), "sh", "-c", script, "sh",
                           *job("receives_anything")], self.folder)
        self.assert_ends(outcome, 0, [f"rank {rank} is done" for rank in range(run.ranks)])
        self.assert_says(outcome, f"rank {absent} does not run rmaguard\\. ", None)
        self.assert_says(outcome, "is not fully checked", run.ranks - 1)

    def test_a_rank_between_two_others(self) -> None:
        self.assert_unharmed(Run(ranks=4), absent=1)

    def test_the_first_rank_on_another_host(self) -> None:
        self.assert_unharmed(Run(hosts=2), absent=0)

    def test_a_late_rank_is_not_missing(self) -> None:
        outcome = execute([*SETUP.launcher(Run()), *ENFORCED,
                           f"{PRELOAD}:{SETUP.programs}/liblate-rank.so",
                           *job("receives_anything")], self.folder)
        self.assert_ends(outcome, 0, BOTH_DONE)

    def test_ranks_meet_without_a_store(self) -> None:
        if SETUP.family == "mpich":  # The library then connects to its launcher itself.
            launcher = [*SETUP.launcher(Run()), "-pmi-port", "-localhost", "127.0.0.1"]
            outcome = execute([*launcher, *ENFORCED, *job("receives_anything")], self.folder)
            self.assert_ends(outcome, 0, BOTH_DONE)


class HostMemory(PreloadTest):
    def assert_checked(self, *confinement: str) -> None:
        outcome = execute([*confinement, *SETUP.launcher(Run()), *ENFORCED, "RMAGUARD_CHECKS=races",
                           *job("shares_memory", "shared")], self.folder)
        self.assert_ends(outcome, 0, BOTH_DONE)
        self.assert_says(outcome, "Checked: rules, races")

    def test_a_limit_on_file_size(self) -> None:
        self.skip_on("openmpi5", "its own files are larger")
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
