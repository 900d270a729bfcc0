"""An MPI that has no back end runs untouched, and is never taken for checked."""
import shutil
from pathlib import Path

from runner.launch import execute

from . import BOTH_DONE, SETUP, PreloadTest

STRANGER = [SETUP.programs.parent / "stranger-program"]
MESSAGE = r"^rmaguard: .*back end"


class UnknownMpi(PreloadTest):
    def library_without_this_back_end(self) -> Path:
        shutil.copytree(SETUP.library.parent / "rmaguard", self.folder / "rmaguard",
                        ignore=shutil.ignore_patterns(f"backend-{SETUP.family}.so"))
        return Path(shutil.copy(SETUP.library, self.folder))

    def test_missing_back_end(self) -> None:
        library = self.library_without_this_back_end()
        for enforce, status in ("off", 0), ("on", 67):
            job = self.launch("legal", LD_PRELOAD=library, RMAGUARD_ENFORCE=enforce)
            self.assert_ends(job, status, BOTH_DONE)
            self.assert_says(job, MESSAGE)
            self.assert_says(job, "^rmaguard")

    def test_unknown_family_gets_every_argument_intact(self) -> None:
        native = execute(STRANGER, self.folder)
        self.assertIn("returned 8", native.stdout)
        for enforce, status in ("off", 0), ("on", 67):
            job = execute(STRANGER, self.folder,
                          {"LD_PRELOAD": str(SETUP.library), "RMAGUARD_ENFORCE": enforce})
            self.assertEqual((job.status, job.stdout), (status, native.stdout), job)
            self.assert_says(job, MESSAGE)
            self.assert_says(job, "^rmaguard")
