"""An MPI that has no back end runs untouched, and is never taken for checked."""
import re
import shutil
from pathlib import Path

from runner.launch import execute

from . import BOTH_DONE, SETUP, SUBJECT, PreloadTest

UNKNOWN_PROGRAM = [SETUP.programs.parent / "unknown-program"]
BACK_END = SETUP.library.parent / "rmaguard" / f"backend-{SETUP.abi}.so"
MESSAGE = r"^rmaguard: .*back end"


class UnknownMpi(PreloadTest):
    def library_without_this_back_end(self) -> Path:
        shutil.copytree(SETUP.library.parent / "rmaguard", self.folder / "rmaguard",
                        ignore=shutil.ignore_patterns(f"backend-{SETUP.abi}.so"))
        return Path(shutil.copy(SETUP.library, self.folder))

    def test_missing_back_end(self) -> None:
        library = self.library_without_this_back_end()
        for enforce, status in ("off", 0), ("on", 67):
            job = self.launch("legal", LD_PRELOAD=library, RMAGUARD_ENFORCE=enforce)
            self.assert_ends(job, status, BOTH_DONE)
            self.assert_says(job, MESSAGE)
            self.assert_says(job, "^rmaguard")

    def test_a_back_end_named_after_the_library_is_used(self) -> None:
        library = self.library_without_this_back_end()
        loaded = execute(["ldd", *SETUP.program(SUBJECT)], self.folder).stdout
        soname = re.findall(r"libmpi(?:ch|_abi)?\.so\S*", loaded)[0]
        shutil.copy(BACK_END, self.folder / "rmaguard" / f"backend-{SETUP.abi}-{soname}.so")
        job = self.launch("repeated_error", LD_PRELOAD=library, RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 66)

    def test_a_back_end_of_another_version_is_refused(self) -> None:
        library = self.library_without_this_back_end()
        other_table = BACK_END.read_bytes().replace(b" Send Send_c ", b" Send_c Send ")
        (self.folder / "rmaguard" / BACK_END.name).write_bytes(other_table)
        job = self.launch("legal", LD_PRELOAD=library, RMAGUARD_ENFORCE=1)
        self.assert_ends(job, 67, BOTH_DONE)
        self.assert_says(job, "another version of rmaguard")

    def test_unknown_family_gets_every_argument_intact(self) -> None:
        native = execute(UNKNOWN_PROGRAM, self.folder)
        self.assertIn("returned 8", native.stdout)
        for enforce, status in ("off", 0), ("on", 67):
            job = execute(UNKNOWN_PROGRAM, self.folder,
                          {"LD_PRELOAD": str(SETUP.library), "RMAGUARD_ENFORCE": enforce})
            self.assertEqual((job.status, job.stdout), (status, native.stdout), job)
            self.assert_says(job, MESSAGE)
            self.assert_says(job, "^rmaguard")
