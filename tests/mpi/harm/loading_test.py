"""Programs that use the dynamic loader get its usual answers, and all their calls are checked."""
import re
import shutil
from os import RTLD_DEEPBIND, RTLD_GLOBAL, RTLD_LAZY, RTLD_NOW
from pathlib import Path

from preload import SETUP, PreloadTest
from runner.declarations import SUITE, Run, site_in
from runner.launch import Outcome, execute

SOURCES = SUITE / "harm" / "loading"
HOST, SERIAL, PROFILED = (SETUP.programs / f"loading-{name}"
                          for name in ("host", "serial", "profiled"))
PLUGIN, TOOL, BARRIER, EXTENDED, UNUSED, TLS = (
    SETUP.programs / f"libloading-{name}.so"
    for name in ("plugin", "tool", "barrier", "extended", "unused", "tls"))
OURS = SETUP.library
ONE_ERROR = r"^rmaguard: 1 error, 0 warnings on 2 ranks"


def lines(job: Outcome) -> list[str]:
    return sorted(re.findall("^rank.*", job.stdout, re.MULTILINE))


class LoadingTest(PreloadTest):
    def job(self, *words: object, preload: object = OURS, **variables: object) -> Outcome:
        settings = {"LD_PRELOAD": preload, "RMAGUARD_ENFORCE": 1, **variables}
        return execute([*SETUP.launcher(Run()), "env",
                        *(f"{name}={value}" for name, value in settings.items()),
                        *map(str, words)], self.folder)

    def as_native(self, status: int, *words: object, **variables: object) -> Outcome:
        native = self.job(*words, preload="")
        self.assert_ends(native, 0)
        self.assertTrue(lines(native), native)
        job = self.job(*words, **variables)
        self.assert_ends(job, status, None)
        self.assertEqual(lines(job), lines(native))
        return job

    def assert_blames(self, job: Outcome, file: str, label: str) -> None:
        self.assert_ends(job, 66)
        self.assert_says(job, ONE_ERROR)
        self.assert_says(job, rf"^  MPI_\w+ on rank \d.* at \S*{site_in(SOURCES / file, label)}\b",
                         None)

    def library(self) -> Path:
        loaded = execute(["ldd", HOST], self.folder).stdout
        return Path(re.findall(r"libmpi(?:ch|_abi)?\.so\S* => (\S+)", loaded)[0])


class Probes(LoadingTest):
    def test_without_an_mpi(self) -> None:
        self.assertIn("rank: weak 0 0 0 0", lines(self.as_native(0, SERIAL)))

    def test_in_a_program_that_is_built_for_gprof(self) -> None:
        self.as_native(0, PROFILED)
        (self.folder / "gmon.out").unlink()
        self.job(PROFILED)
        self.assertTrue((self.folder / "gmon.out").exists())

    def test_with_an_mpi(self) -> None:
        self.as_native(0, HOST, "probes")

    def test_as_an_mpi_comes_and_goes(self) -> None:
        self.as_native(0, SERIAL, PLUGIN, RTLD_NOW, "close",
                       PLUGIN, RTLD_NOW | RTLD_GLOBAL, "close")


class OwnThreads(LoadingTest):
    def test_they_end_unharmed_beside_thread_sanitizer_and_the_hooks_of_ucx(self) -> None:
        program = SETUP.programs / "loading-started"
        if not program.exists():
            self.skipTest("this build has another sanitizer")
        # Older runtimes cannot start under the address randomisation of newer kernels, and the
        # shared memory of Open MPI 5's PMIx needs an address that ThreadSanitizer has taken.
        self.job("setarch", "-R", program, UCX_MEM_EVENTS="yes", PMIX_MCA_gds="hash")
        self.assertEqual(len(list(self.folder.glob("started-*"))), 2)


class Bypasses(LoadingTest):
    def test_a_deeply_bound_plugin_and_a_handle_share_an_epoch_with_the_program(self) -> None:
        job = self.job(HOST, "shares_an_epoch", PLUGIN, RTLD_NOW | RTLD_DEEPBIND)
        self.assert_ends(job, 0, ["rank has 7 and sees 64 bytes"] * 2)

    def test_a_deeply_bound_plugin_is_checked(self) -> None:
        job = self.job(HOST, "plugin_errs", PLUGIN, RTLD_LAZY | RTLD_DEEPBIND)
        self.assert_blames(job, "plugin.c", "put")

    def test_a_call_through_the_librarys_handle_is_checked(self) -> None:
        job = self.job(HOST, "errs_through_the_handle", self.library(), RTLD_LAZY)
        self.assert_blames(job, "host.c", "flush")

    def test_an_mpi_that_comes_with_a_plugin_is_checked(self) -> None:
        for host, flags in ((SERIAL, RTLD_LAZY), (SERIAL, RTLD_NOW | RTLD_DEEPBIND),
                            (PROFILED, RTLD_NOW | RTLD_DEEPBIND)):
            with self.subTest(host=host.name, flags=flags):
                self.assert_blames(self.job(host, PLUGIN, flags, "faulty_job"), "plugin.c", "put")

    def test_an_mpi_that_was_opened_and_closed_before_is_checked(self) -> None:
        job = self.job(SERIAL, PLUGIN, RTLD_NOW, "close", PLUGIN, RTLD_NOW, "faulty_job")
        self.assert_blames(job, "plugin.c", "put")

    def test_an_mpi_that_is_preloaded_before_us_is_checked(self) -> None:
        job = self.job(HOST, "plugin_errs", PLUGIN, RTLD_NOW, preload=f"{self.library()}:{OURS}")
        self.assert_blames(job, "plugin.c", "put")

    def test_a_window_call_that_we_do_not_know_works_and_is_no_pass(self) -> None:
        release = shutil.copy(EXTENDED, self.folder / f"{self.library().name}.1")
        job = self.job(HOST, "calls_an_extension", preload=f"{OURS}:{release}")
        self.assert_ends(job, 67, ["rank got 123456789"] * 2)
        self.assert_says(job, "MPIX_Put_notify", None)
        self.assert_ends(self.job(HOST, "probes", preload=f"{OURS}:{release}"), 0)

    def test_the_second_of_two_libraries_works_and_is_no_pass(self) -> None:
        job = self.job(SERIAL, PLUGIN, RTLD_NOW, "faulty_job", preload=f"{OURS}:{UNUSED}")
        self.assert_ends(job, 67)
        self.assert_says(job, "second of two MPI libraries")


class Tools(LoadingTest):
    SEEN = ["rank: the tool saw 1 init and 2 fences"] * 2

    def test_a_tool_that_defines_pmpi_names_sees_fortran(self) -> None:
        for order in f"{OURS}:{TOOL}", f"{TOOL}:{OURS}":
            with self.subTest(order=order):
                job = self.job(*SETUP.program(SOURCES / "attribute.f90"), preload=order)
                self.assert_ends(job, 0)
                self.assertEqual(lines(job), self.SEEN)
                self.assert_says(job, "^rmaguard: 0 errors, 0 warnings on 2 ranks")

    def test_it_sees_an_mpi_that_comes_late_and_each_call_is_checked_once(self) -> None:
        job = self.job(SERIAL, PLUGIN, RTLD_NOW | RTLD_GLOBAL, "faulty_job",
                       preload=f"{OURS}:{TOOL}")
        self.assert_blames(job, "plugin.c", "put")
        self.assertEqual([line for line in lines(job) if "tool" in line], self.SEEN)


class Process(LoadingTest):
    def test_constructors_keep_their_order(self) -> None:
        early = SETUP.programs / "libearly-start.so"
        job = self.launch("started_by_a_library", LD_PRELOAD=f"{OURS}:{BARRIER}:{early}")
        self.assert_says(job, ONE_ERROR)

    def test_dlerror_is_kept(self) -> None:
        self.as_native(66, HOST, "keeps_its_dlerror")
        self.as_native(66, HOST, "keeps_its_dlerror", RMAGUARD_CHECKS="races")

    def test_no_static_tls_is_taken_from_libraries_that_are_opened_later(self) -> None:
        for copy in range(256):
            shutil.copy(TLS, self.folder / f"tls-{copy}.so")
        for scenario in "spends_tls_first", "spends_tls_last":
            with self.subTest(scenario=scenario):
                native, job = self.job(HOST, scenario, preload=""), self.job(HOST, scenario)
                self.assert_ends(job, 66)
                fit, still_fit = (int(re.findall(r"(\d+) until TLS was spent", each.stdout)[0])
                                  for each in (native, job))
                # glibc rounds the whole up to 64 bytes, which is two of these libraries.
                self.assertGreaterEqual(still_fit, fit - 2)
