"""Suppressions and RMAGUARD_STRICT, as the ranks apply them by themselves."""
from pathlib import Path

from . import PreloadTest


class Accepting(PreloadTest):
    def accepting(self, text: str) -> Path:
        path = self.folder / "accepted.supp"
        path.write_text(text)
        return path

    def test_accepted_error_is_only_counted(self) -> None:
        file = self.accepting("flush-* function=flush_without_a_lock\nrank-invalid\n")
        job = self.launch("repeated_error", RMAGUARD_ENFORCE=1, RMAGUARD_HALT=1,
                          RMAGUARD_SUPPRESSIONS=file)
        self.assert_ends(job, 0)
        self.assert_says(job, r"^rmaguard: 0 errors, 0 warnings on 2 ranks.* 1 suppressed")
        self.assert_says(job, r"^rmaguard: 1 unused suppression in \S+, on line 2$")
        self.assert_says(job, r"^rmaguard", times=2)

    def test_same_call_on_another_window_is_not_accepted(self) -> None:
        job = self.launch("error_on_two_windows", RMAGUARD_ENFORCE=1,
                          RMAGUARD_SUPPRESSIONS=self.accepting("* window=old"))
        self.assert_ends(job, 66)
        self.assert_says(job, r'^  window "new" created')
        self.assert_says(job, r"^rmaguard: 1 error")

    def test_bad_line_stops_the_job(self) -> None:
        job = self.launch("legal", RMAGUARD_SUPPRESSIONS=self.accepting("\n* fun=main"))
        self.assert_ends(job, 2, [])
        self.assert_says(job, r"accepted\.supp:2: 'fun' is no condition", times=None)

    def test_strict_fails_on_a_warning(self) -> None:
        self.assert_ends(self.launch("warning", RMAGUARD_STRICT=1), 66)
        self.assert_ends(self.launch("legal", RMAGUARD_STRICT=1), 0)
