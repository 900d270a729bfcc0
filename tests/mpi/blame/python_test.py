"""Callers and tests' names in Python."""
from blame import BlameTest
from preload import SETUP
from runner.declarations import SUITE, Run
from runner.launch import Command, Outcome


class Python(BlameTest):
    source = SUITE / "blame/jobs/helpers.py"

    def test_two_callers_of_a_helper_are_two_findings_on_any_host(self) -> None:
        for hosts in 1, 2:
            with self.subTest(hosts=hosts):
                self.run_job(self.job("two_races", hosts), "--checks", "races")
                first, second = self.errors()
                for side in 0, 1:
                    self.assert_stack(first["sites"][side], "put", "first", "main")
                    self.assert_stack(second["sites"][side], "put", "second", "main")

    def test_a_method_with_its_callees_name_is_no_recursion(self) -> None:
        self.run_job(self.job("races_in_a_namesake"), "--checks", "races")
        first, second = self.errors()
        self.assert_stack(first["sites"][0], "put", "in_method")
        self.assert_stack(second["sites"][0], "put", "later_in_method")

    def run_in_engine(self, scenario: str) -> Outcome:
        self.skip_on("address,thread", "Valgrind cannot run a sanitised build")
        job: Command = [*SETUP.launcher(Run()), SETUP.command, "exec", *SETUP.program(self.source)]
        return self.run_job([*job, scenario], "--checks", "memory")

    def test_tracing_takes_no_places_from_calls_and_is_set_once(self) -> None:
        outcome = self.run_in_engine("races_after_many_lines")
        self.assert_ends(outcome, 0, [])
        first, second = self.errors()
        self.assert_stack(first["sites"][0], "put", "first", "after")
        self.assert_stack(second["sites"][0], "put", "second", "after")

    def test_a_load_inside_numpy_has_its_python_line(self) -> None:
        outcome = self.run_in_engine("load_in_numpy")
        self.assert_ends(outcome, 0, ["rank 0 has True"])
        (race,) = self.errors()
        self.assert_stack(race["sites"][0], "sum", "main")
        self.assertIn("umath", race["sites"][0]["through"][0]["module"])

    def test_a_finding_names_its_tests_and_no_frame_of_pytest(self) -> None:
        pytest = [SETUP.python_with_mpi4py(), "-B", "-m", "pytest", "-p", "no:cacheprovider"]
        self.run_job([*SETUP.launcher(Run()), *pytest, self.source], "--checks", "races")
        self.assertEqual(
            [([test.split("::")[1] for test in each["tests"]],
              [frame["function"] for frame in each["sites"][0]["stack"]])
             for each in self.errors()],
            [([name], ["put", "race", name]) for name in ("test_first", "test_second")])
