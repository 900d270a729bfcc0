"""How real programs' places are named: by the library, and afterwards from debug files."""
import json
import os
import select
import shutil
import socket
import subprocess
import unittest
from pathlib import Path

from support import HERE, LIMIT_S, CommandTest
from test_jobs import MPIEXEC, PUT_LINE

LANGUAGES = HERE.parent / "mpi" / "languages"
CXX_PROGRAM = Path(os.environ["TEST_CXX_PROGRAM"])
PYTHON = "/usr/bin/python3"  # the one that the distribution's mpi4py is for
HAS_OPENMPI = os.environ["TEST_FAMILY"] == "openmpi"


def functions(report):
    return sorted(finding["sites"][0]["function"] for finding in report["findings"])


def places(report):
    """All that a report says of places, but the module's name."""
    def named(frame):
        return frame["function"], frame["file"], frame["line"], frame["offset"]
    return [[(named(site), site["source"], list(map(named, site["stack"])))
             for site in finding["sites"]] for finding in report["findings"]]


class Places(CommandTest):
    def setUp(self):
        super().setUp()
        self.server = socket.create_server(("127.0.0.1", 0))
        self.addCleanup(self.server.close)
        self.environment.update(UCX_TLS="self,sm", UCX_LOG_LEVEL="error", DEBUGINFOD_TIMEOUT="1",
                                DEBUGINFOD_URLS=f"http://127.0.0.1:{self.server.getsockname()[1]}",
                                DEBUGINFOD_CACHE_PATH=str(self.scratch / "cache"))

    def tearDown(self):
        self.assertFalse(select.select([self.server], [], [], 0)[0], "debuginfod was asked")

    def tool(self, *command):
        subprocess.run(command, cwd=self.work, check=True, timeout=LIMIT_S)

    def check(self, *program):
        self.rmaguard("run", "--out", self.out, *MPIEXEC, "-n", 1, *program)
        return self.report()

    def report_with(self, *paths, flags=()):
        result = self.rmaguard("report", "--format", "json", *flags,
                               *(f"--debug={path}" for path in paths), self.out)
        return json.loads(result.stdout), result.stderr

    def split(self, program):
        """Leaves `stripped` and `symbols/kept.debug` in the working directory."""
        (self.work / "symbols").mkdir()
        self.tool("objcopy", "--only-keep-debug", program, "symbols/kept.debug")
        self.tool("objcopy", "--strip-all", program, "stripped")

    def compile_job(self, name, *flags):
        """With relative paths, as reproducible builds have, and a byte that is not UTF-8."""
        source = (HERE / "job.c").read_bytes().replace(b"/* the put */", b"/* caf\xe9 */")
        (self.work / "job.c").write_bytes(source)
        self.tool(os.environ["TEST_MPICC"], "-g", f"-fdebug-prefix-map={self.work}=.",
                  "-Wl,--build-id", *flags, "job.c", "-o", name)

    @unittest.skipUnless(CXX_PROGRAM.exists(), "there is no C++ compiler")
    def test_cxx_with_debug_information_with_symbols_and_stripped(self):
        full = self.check(CXX_PROGRAM)
        *named, closure, plain = functions(full)
        self.assertEqual(named, ["grid::(anonymous namespace)::hidden", "grid::Halo::exchange",
                                 "grid::Halo::settle", "grid::send<double>"])
        self.assertRegex(closure, r"^main::.*::operator\(\)$")
        self.assertEqual(plain, "plain_c_")
        self.assertEqual([frame["function"] for frame in full["findings"][0]["sites"][0]["stack"]],
                         ["grid::Halo::settle", "grid::Halo::exchange", "main"])

        self.tool("objcopy", "--strip-debug", CXX_PROGRAM, "with-symbols")
        self.assertEqual(functions(self.check("./with-symbols")),
                         ["grid::Halo::exchange", "grid::Halo::exchange", "grid::send<double>",
                          "main", closure, plain])

        self.split(CXX_PROGRAM)
        bare = self.check("./stripped")
        self.assertEqual({(frame["module"], frame["line"]) for finding in bare["findings"]
                          for frame in finding["sites"][0]["stack"]}, {("stripped", None)})
        for path in "symbols/kept.debug", CXX_PROGRAM, self.work:
            with self.subTest(path):
                named, stderr = self.report_with(path)
                self.assertEqual(places(named), places(full))
                self.assertEqual(stderr, "")
        self.assertIn("grid::send<double>", functions(self.report_with("with-symbols")[0]))

        (self.work / "accepted").write_text("flush-outside-passive function=grid::*\n")
        result = self.rmaguard("report", "--debug=symbols", "--suppressions=accepted", self.out)
        self.assertIn("rmaguard: 2 errors", result.stdout)

    def test_fortran_with_and_without_debug_information(self):
        compiler = os.environ["TEST_MPIFORT"]
        if not shutil.which(compiler) or subprocess.run([compiler, "--version"],
                                                        capture_output=True).returncode:
            self.skipTest("there is no Fortran compiler")
        self.tool(compiler, "-O0", "-g", LANGUAGES / "names_fortran.f90", "-o", "solver")
        self.tool("objcopy", "--strip-debug", "solver", "with-symbols")
        self.assertEqual(functions(self.check("./with-symbols")),
                         ["main program", "names_halo::exchange", "settle"])
        self.assertEqual(functions(self.report_with("solver")[0]),
                         ["names_halo::exchange", "settle", "solver"])

    def test_only_a_file_of_the_same_build_is_used(self):
        self.compile_job("job", "-no-pie")
        self.compile_job("other", "-no-pie", "-O1")
        self.split("job")
        (self.work / "empty").mkdir()
        os.mkfifo(self.work / "pipe")
        (self.work / "cut").write_bytes((self.work / "job").read_bytes()[:2000])
        bare = self.check("./stripped", "wrong")
        self.assertIsNone(bare["findings"][0]["sites"][0]["line"])
        for path, complaint in [("other", "other matches nothing"),
                                ("empty", "empty matches nothing"),
                                ("absent", "cannot read --debug absent: No such file"),
                                ("job.c", "job.c: it is not an ELF file"),
                                ("pipe", "pipe: it is not an ELF file"),
                                ("cut", "--debug cut"),
                                ("stripped", "stripped is of the right build, but has no debug")]:
            with self.subTest(path):
                report, stderr = self.report_with(path)
                self.assertEqual(report, bare)
                self.assertIn(complaint, stderr)

        sources = self.scratch / "sources"
        sources.mkdir()
        (self.work / "job.c").rename(sources / "job.c")
        report, _ = self.report_with("other", "symbols", flags=["--source-root", sources])
        site = report["findings"][0]["sites"][0]
        self.assertEqual((site["function"], site["line"]), ("put", PUT_LINE))
        self.assertTrue(site["source"].endswith("/* caf\ufffd */"), site["source"])

    def test_the_library_follows_a_debug_link_of_the_same_build(self):
        self.compile_job("job")
        self.split("job")
        self.tool("objcopy", "--add-gnu-debuglink=symbols/kept.debug", "stripped")
        self.compile_job("kept.debug", "-O1")  # found first
        (self.work / "symbols").rename(self.work / ".debug")
        site = self.check("./stripped", "wrong")["findings"][0]["sites"][0]
        self.assertEqual((site["function"], site["line"]), ("put", PUT_LINE))
        [journal] = self.out.glob("*/*.jsonl")
        self.assertIn('"directory":"."', journal.read_text())

    def test_the_site_of_a_wait_is_named_too(self):
        self.compile_job("job")
        self.split("job")
        self.check("./stripped", "wrong")
        [journal] = self.out.glob("*/*.jsonl")
        header, *records = map(json.loads, journal.read_text().splitlines())
        sites = next(record["sites"] for record in records if record["record"] == "finding")
        journal.write_text(json.dumps(header) + "\n")
        journal.with_suffix(".jsonl.waiting").write_text(
            json.dumps({"record": "waiting", "sites": sites[:1]}))
        self.assertEqual(self.report_with("job")[0]["waiting"][0]["line"], PUT_LINE)

    def test_python_callers_whatever_their_names(self):
        if not HAS_OPENMPI or not shutil.which(PYTHON) or subprocess.run(
                [PYTHON, "-c", "import mpi4py"], capture_output=True).returncode:
            self.skipTest("there is no mpi4py for this MPI")
        script = self.work / "d\u00e9j\u00e0 \u96ea \U0001f600.py"
        script.write_text("from mpi4py import MPI\n"
                          "def \u00e9change(window):\n"
                          "    try: window.Flush(0)\n"
                          "    except MPI.Exception: window.Free()\n"
                          "def \u6b65():\n"
                          "    \u00e9change(MPI.Win.Allocate(8))\n"
                          "\u6b65()\n", encoding="utf-8")
        call, window = self.check(PYTHON, script)["findings"][0]["sites"]
        self.assertEqual([(frame["file"], frame["line"], frame["function"])
                          for frame in (*call["stack"], window)],
                         [(str(script), 3, "\u00e9change"), (str(script), 6, "\u6b65"),
                          (str(script), 7, "<module>"), (str(script), 6, "\u6b65")])
        self.assertEqual(call["source"], "try: window.Flush(0)")


if __name__ == "__main__":
    unittest.main()
