"""A vendor's build of MPICH may have a file name of its own, as Cray's has."""
from . import loading_test
from .loading_test import HOST


class LibraryName(loading_test.LoadingTest):
    def test_the_library_is_known_under_another_name(self) -> None:
        name, other = b"libmpich.so.12", b"libmpi_x.so.12"
        if self.library().name != name.decode():
            self.skipTest("only this name has room for another")
        for file, copy in (self.library(), other.decode()), (HOST, "host"):
            (self.folder / copy).write_bytes(file.read_bytes().replace(name, other))
        (self.folder / "host").chmod(0o755)
        job = self.job("./host", "crashes_in_the_library", LD_LIBRARY_PATH=self.folder)
        self.assert_says(job, "inside the MPI library", None)
