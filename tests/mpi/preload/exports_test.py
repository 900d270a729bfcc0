"""What librmaguard.so adds to a process."""
import re
from pathlib import Path

from runner.launch import execute

from . import SETUP, SUBJECT, PreloadTest

ONE_SIDED = re.compile(r"P?MPI_(Win_\w+|R?(put|get|accumulate|get_accumulate)(_c)?"
                       r"|Fetch_and_op|Compare_and_swap)", re.IGNORECASE)
ASAN_HOOK = "__asan_default_options"  # lets a sanitised program start behind a preload
LOAD_HOOK = "__gmon_start__"


class Exports(PreloadTest):
    def exported_by(self, library: str | Path) -> set[str]:
        listing = execute(["nm", "--dynamic", "--defined-only", library], self.folder)
        self.assertEqual(listing.status, 0, listing)
        return {line.split()[-1].partition("@")[0] for line in listing.stdout.splitlines()}

    def test_only_mpi_names_are_exported(self) -> None:
        names = self.exported_by(SETUP.library)
        self.assertEqual({name for name in names if not re.match("(?i)p?mpir?_|rmaguard_", name)},
                         {ASAN_HOOK, LOAD_HOOK})

    def test_every_one_sided_call_of_this_mpi_is_exported(self) -> None:
        loaded = execute(["ldd", *SETUP.program(SUBJECT)], self.folder).stdout
        mpi = re.findall(r"libmpi(?:ch|_abi)?\.so\S* => (\S+)", loaded)[0]
        wanted = {name for name in self.exported_by(mpi) if ONE_SIDED.fullmatch(name)
                  and re.match("P?MPI_[A-Z][a-z]", name)}
        self.assertLess({"MPI_Put", "PMPI_Win_lock"}, wanted)
        self.assertEqual(wanted - self.exported_by(SETUP.library), set())

    def test_only_the_c_library_is_needed(self) -> None:
        if SETUP.is_one_of(["address", "thread"]):
            self.skipTest("this build needs the sanitizer's runtime too")
        dynamic = execute(["readelf", "--dynamic", SETUP.library], self.folder).stdout
        needed = set(re.findall(r"\(NEEDED\).*\[(?!ld-)(\w+)", dynamic))
        self.assertEqual(needed - {"libdl", "libpthread"}, {"libc"})
        symbols = execute(["readelf", "--dyn-syms", "--wide", SETUP.library], self.folder).stdout
        versions = re.findall(r"(\w+)@GLIBC_2\.(\d+)", symbols)
        self.assertTrue(versions)
        self.assertEqual([name for name, minor in versions if int(minor) > 28], [])
