"""A job that cannot see its loads and stores says why, and does not pass."""
import platform
import re
import shutil
import subprocess
from pathlib import Path

from preload import BOTH_DONE, SETUP, SUBJECT, PreloadTest, rank_command
from runner.declarations import Run
from runner.launch import Command, Outcome, execute

ASKING = {"RMAGUARD_CHECKS": "memory", "RMAGUARD_ENFORCE": 1}
GET_TOO_EARLY = """
from array import array
from mpi4py import MPI
window = MPI.Win.Allocate(8, 8, comm=MPI.COMM_WORLD)
cell = array("q", [0])
window.Fence()
window.Get(cell, 0)
cell[0]
window.Fence()
window.Free()
"""
WIDE = """
#include <mpi.h>
int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    STATEMENT;
    return MPI_Finalize();
}
"""


# These serve Java, coverage and the sanitizer's own tests, or are hooks that a program defines.
NOT_FOR_PROGRAMS = ("java|_cov|syscall|test_?only|_hook|default_|on_report|on_print|"
                    "symbolize_external|initialization")


def exports(library: str | Path) -> set[str]:
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return set(re.findall(r" [TW] (\w+)$", listing, re.MULTILINE))


class Feeds(PreloadTest):
    def setUp(self) -> None:
        super().setUp()
        if not SETUP.is_one_of(["mpich4", "openmpi4"]):
            self.skipTest("this does not depend on the library")

    def assert_unchecked(self, job: Outcome, reason: str) -> None:
        self.assertEqual(job.status, 67, job)
        self.assert_says(job, reason, None)
        self.assert_says(job, r"Checked: rules, races\. Not checked: memory \(memory was asked for")

    def library_without_engine(self) -> Path:
        library = Path(SETUP.library)
        (self.folder / "rmaguard").mkdir()
        for part in *library.parent.glob("rmaguard/backend-*"), *library.parent.glob("*/rg_*"):
            (self.folder / "rmaguard" / part.name).symlink_to(part)
        return Path(shutil.copy(library, self.folder))

    def test_without_the_engine(self) -> None:
        job = self.launch("legal", LD_PRELOAD=self.library_without_engine(), **ASKING)
        self.assert_unchecked(job, "no engine: install the valgrind")
        self.assert_ends(job, 67, BOTH_DONE)

    def test_with_the_engine_on_one_rank(self) -> None:
        self.skip_on("openmpi4", "one library is enough")
        ranks = [rank_command("legal", "allocate", LD_PRELOAD=library, **ASKING)
                 for library in (SETUP.library, self.library_without_engine())]
        job = execute([*SETUP.launcher(Run(ranks=1)), *ranks[0], ":", "-n", "1", *ranks[1]],
                      self.folder)
        self.assert_unchecked(job, "not every rank can")

    def run_with_code(self, statement: str) -> Outcome:
        if platform.machine() != "x86_64":
            self.skipTest("this is x86-64 code")
        (self.folder / "wide.c").write_text(WIDE.replace("STATEMENT", statement))
        subprocess.run([SETUP.mpicc, "wide.c", "-o", "wide", *SETUP.run_path.split()],
                       cwd=self.folder, check=True)
        return execute([SETUP.command, "run", "--enforce", "--checks", "memory", "--",
                        *SETUP.launcher(Run(ranks=1)), "./wide"], self.folder)

    def test_avx512_is_found_before_the_job_starts(self) -> None:
        job = self.run_with_code('if (argc > 1) __asm__("vaddpd %zmm0, %zmm1, %zmm2")')
        self.assert_unchecked(job, "cannot run the AVX-512 code in the program")

    def test_avx512_behind_a_question_is_run(self) -> None:
        job = self.run_with_code(
            'if (__builtin_cpu_supports("avx512f")) __asm__("vaddpd %zmm0, %zmm1, %zmm2")')
        self.assertEqual(job.status, 0, job)

    def test_avx512_behind_cpuid_alone_is_run(self) -> None:
        job = self.run_with_code(
            'int a = 7, b, c = 0; __asm__ volatile("cpuid" : "+a"(a), "=b"(b), "+c"(c) :: "rdx");'
            'if (b >> 16 & 1) __asm__("vaddpd %zmm0, %zmm1, %zmm2")')
        self.assertEqual(job.status, 0, job)

    def test_avx512_bytes_in_a_constant_are_run(self) -> None:
        job = self.run_with_code("volatile long constant = 0x58c248f5f162; (void)constant")
        self.assertEqual(job.status, 0, job)

    def test_an_instruction_that_the_engine_lacks(self) -> None:
        job = self.run_with_code('__asm__("jmp 1f; xgetbv; 1: vaddpd %zmm0, %zmm1, %zmm2")')
        self.assertNotEqual(job.status, 0, job)
        self.assert_says(job, r"Checked: rules, races\. Not checked: memory")

    def run_python(self, *prefix: str | Path) -> Outcome:
        python: Command = [*prefix, SETUP.program(SUBJECT.with_suffix(".py"))[0]]
        return execute([SETUP.command, "run", "--enforce", "--checks", "memory", "--sample", "0",
                        "--", *SETUP.launcher(Run(ranks=1)), *python, "-c", GET_TOO_EARLY],
                       self.folder)

    def test_an_interpreter_needs_exec(self) -> None:
        self.assert_unchecked(self.run_python(), "put `rmaguard exec --`")
        job = self.run_python(SETUP.command, "exec", "--")
        self.assertEqual(job.status, 66, job)
        self.assert_says(job, r"\[result-buffer-accessed\]")

    def test_the_stand_in_has_the_sanitizers_interface(self) -> None:
        runtime = subprocess.check_output(["gcc", "-print-file-name=libtsan.so"], text=True).strip()
        wanted = {name for name in exports(runtime) if not re.search(NOT_FOR_PROGRAMS, name)
                  and re.match("__tsan|__sanitizer|.*Annotate|.*Valgrind|ThreadSan", name)}
        self.assertIn("__tsan_mutex_pre_lock", wanted)
        ours = Path(SETUP.library).with_name("librmaguard-tsan.so")
        self.assertEqual(wanted - exports(ours), set())

    def test_the_sanitizer_is_said_to_be_off(self) -> None:
        program = SETUP.programs / "memory-threads-gcc-rebuilt"
        if not program.exists():
            self.skipTest("only MPICH has rebuilt programs")
        job = execute([SETUP.command, "run", "--enforce", "--checks", "memory", "--",
                       *SETUP.launcher(Run()), program, "in_order_by_atomics_of_their_own",
                       "allocate"], self.folder)
        self.assertEqual(job.status, 0, job)
        self.assert_says(job, "ThreadSanitizer's own reports are off")

    def test_the_decoder_leaves_capstones_names_to_the_program(self) -> None:
        decoder = Path(SETUP.library).parent / "rmaguard" / "decoder.so"
        if not decoder.exists():
            self.skipTest("there is no decoder")
        self.assertEqual(exports(decoder), {"rmaguard_open_decoder", "rmaguard_has_avx512"})
        self.assertNotIn("capstone", subprocess.check_output(["readelf", "-d", decoder], text=True))
