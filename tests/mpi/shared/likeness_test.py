"""A window that we serve looks to the program as the library's own does."""
import re

from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run
from runner.launch import execute

from . import guarded


class Likeness(PreloadTest):
    def assert_as_natively(self, scenario: str, fixups: str = "all") -> None:
        program = [*SETUP.program(SUITE / "shared" / "watched" / "likeness.c"), scenario, "none"]
        native = execute([*SETUP.launcher(Run()), *program], self.folder)
        served = execute(guarded(Run(), program), self.folder,
                         {"RMAGUARD_VERBOSE": "1", "RMAGUARD_FIXUPS": fixups})
        self.assert_ends(native, 0)
        self.assert_ends(served, 0)
        self.assert_says(served, "window-not-served", 0)
        self.assert_says(served, "windows served by rmaguard")
        told = [re.findall("^rank 0: .*", job.stdout, re.MULTILINE) for job in (native, served)]
        if SETUP.is_one_of(["mpich5", "mvapich4"]):  # They return success once a handler has.
            told = [[re.sub(r"gives class \d+", "", line) for line in each] for each in told]
        self.assertTrue(told[0])
        self.maxDiff = None
        self.assertEqual(sorted(told[1]), sorted(told[0]))

    def test_mistakes_raise_the_librarys_classes(self) -> None:
        self.skip_on("mpich3", "it refuses other mistakes than later versions do")
        self.skip_on("mvapich4", "it aborts when MPI_Win_free raises an error")
        self.assert_as_natively("mistakes")
        self.assert_as_natively("mistakes_on_allocated_memory")

    def test_allocated_memory_has_the_librarys_attributes_and_info(self) -> None:
        self.assert_as_natively("properties_of_allocated_memory")

    def test_segments_lie_where_the_library_puts_them(self) -> None:
        self.assert_as_natively("layouts", "shared")  # the `library` fixup may align them
