"""Builds a checkout with Spack: spack dev-build rmaguard@0.1.0."""
from spack.package import CMakePackage, conflicts, depends_on, variant, version  # type: ignore


class Rmaguard(CMakePackage):  # type: ignore
    """Checks and repairs MPI one-sided communication in unmodified programs."""

    has_code = False
    version("0.1.0")

    variant("memory", default=True, description="Build the Valgrind tool for --checks memory")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("uthash", type="build")
    depends_on("mpi")
    depends_on("capstone@4:5")
    depends_on("elfutils")
    depends_on("jansson")
    depends_on("libiberty+pic")
    depends_on("libunwind")
    depends_on("valgrind~mpi", when="+memory")

    conflicts("platform=darwin")

    def cmake_args(self) -> list[str]:
        return [self.define("RMAGUARD_TESTS", False),
                self.define("RMAGUARD_MPICC", self.spec["mpi"].mpicc)]
