"""Whatever else inherits the preload, or is preloaded beside it, goes on as before."""
import sys

from runner.declarations import SUITE, Run
from runner.launch import Outcome, execute

from . import BOTH_DONE, SETUP, SUBJECT, SUMMARY, PreloadTest, site

TOOL = SETUP.programs / "libcounting-tool.so"
ORDERS = f"{TOOL}:{SETUP.library}", f"{SETUP.library}:{TOOL}"
BEFORE_RUNTIME = f"{SETUP.library}:{SETUP.programs}/libruntime-tool.so"


def calls_seen(job: Outcome) -> list[str]:
    return sorted(line for line in job.stdout.splitlines() if line.startswith("tool:"))


class Neighbours(PreloadTest):
    def test_process_without_mpi_is_left_alone(self) -> None:
        variables = {"LD_PRELOAD": str(SETUP.library), "RMAGUARD_ENFORCE": "1",
                     "RMAGUARD_OUT": "out", "RMAGUARD_CHECKS": "bad", "RMAGUARD_UNKNOWN": "1"}
        for command in (["sh", "-c", "echo hello | cat"], [sys.executable, "-c", "print('hello')"],
                        [*SETUP.launcher(Run(ranks=1)), "echo", "hello"]):
            with self.subTest(command=command):
                outcome = execute(command, self.folder, variables)
                self.assertEqual(outcome, Outcome(0, "hello\n", ""))
                self.assertEqual(list(self.folder.iterdir()), [])

    def test_preload_around_the_launcher_reaches_the_ranks(self) -> None:
        job = execute([*SETUP.launcher(Run()), *SETUP.program(SUBJECT), "legal"], self.folder,
                      {"LD_PRELOAD": str(SETUP.library), "RMAGUARD_ENFORCE": "1"})
        self.assert_ends(job, 0, BOTH_DONE)
        self.assert_says(job, SUMMARY)

    def test_child_of_fork_keeps_its_status_and_is_silent(self) -> None:
        self.skip_on("mpich5,mvapich4", "a rank dies of SIGPIPE once its child of fork has exited")
        job = self.launch("forks_after_an_error", RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 66, BOTH_DONE)
        self.assert_says(job, SUMMARY)

    def test_program_built_with_address_sanitizer(self) -> None:
        self.skip_on("mpich5", "AddressSanitizer stops it in MPI_Init")
        program = SETUP.program(SUITE / "languages" / "address_sanitizer.c")
        job = execute([*SETUP.launcher(Run()), "env", f"LD_PRELOAD={SETUP.library}", *program,
                       "legal"], self.folder)
        self.assert_ends(job, 0)
        self.assert_says(job, SUMMARY)

    def test_other_tool_sees_what_it_sees_alone(self) -> None:
        for scenario in "legal", "repeated_error":
            alone = calls_seen(self.launch(scenario, LD_PRELOAD=TOOL))
            self.assertEqual(len(alone), 2)
            for order in ORDERS:
                with self.subTest(scenario=scenario, order=order):
                    job = self.launch(scenario, LD_PRELOAD=order)
                    self.assert_ends(job, 0)
                    self.assertEqual(calls_seen(job), alone)
                    self.assert_says(job, r"^rmaguard: error", int(scenario != "legal"))

    def test_a_runtime_may_free_a_window_in_its_finalize(self) -> None:
        self.assert_ends(self.launch("leaves_its_window_to_a_runtime", LD_PRELOAD=BEFORE_RUNTIME,
                                     RMAGUARD_ENFORCE=1), 0, BOTH_DONE)

    def test_a_runtime_may_use_types_and_requests_on_the_program_s_window(self) -> None:
        self.assert_ends(self.launch("has_a_runtime_put_twice", LD_PRELOAD=BEFORE_RUNTIME,
                                     RMAGUARD_ENFORCE=1), 0, BOTH_DONE)

    def test_a_runtime_s_own_messages_may_order_its_operations(self) -> None:
        job = self.launch("has_a_runtime_take_turns", LD_PRELOAD=BEFORE_RUNTIME,
                          RMAGUARD_CHECKS="races", RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 0, BOTH_DONE)
        self.assert_says(job, "Order was assumed")

    def test_a_runtime_s_own_window_is_no_error_and_no_pass(self) -> None:
        job = self.launch("uses_a_runtime_s_window", LD_PRELOAD=BEFORE_RUNTIME, HAS_WINDOW=1,
                          RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 67)
        self.assert_says(job, "which another tool may have made", None)

    def test_a_runtime_may_keep_a_rank_for_itself(self) -> None:
        job = self.launch("only_starts_and_ends", LD_PRELOAD=BEFORE_RUNTIME, HAS_SERVER=1)
        self.assert_ends(job, 0, ["rank 0 is done"])
        self.assert_says(job, "another tool gives the program an MPI_COMM_WORLD of its own")

    def test_findings_blame_the_program_not_the_other_tool(self) -> None:
        for order in ORDERS:
            with self.subTest(order=order):
                job = self.launch("repeated_error", LD_PRELOAD=order)
                self.assert_says(job, rf"^  MPI_Win_flush_all on rank 1, .* at {site('flush')}")
                self.assert_says(job, "was seen 37 times")
