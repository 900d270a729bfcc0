"""What the tests of `rmaguard doctor` share. CMakeLists.txt sets the TEST_* variables."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = Path(os.environ["TEST_COMMAND"])
USAGE, FAILED, UNFINISHED = 2, 66, 67
FAMILIES = [family for family in ("mpich", "openmpi") if f"TEST_MPIEXEC_{family}" in os.environ]
# With shared memory off too, all traffic stays on this machine.
LOCAL = {"UCX_TLS": "self,sm", "UCX_NET_DEVICES": "lo", "UCX_LOG_LEVEL": "error",
         "FI_TCP_IFACE": "lo", "OMPI_MCA_btl_tcp_if_include": "lo",
         "OMPI_MCA_oob_tcp_if_include": "lo"}
FLAGS: dict[str, list[str]] = {
    "mpich": [],
    "openmpi": "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
               "--mca btl self,vader --mca mpi_yield_when_idle 1".split()}


def mpiexec(family):
    if family not in FAMILIES:
        raise unittest.SkipTest(f"the build has no {family}")
    return os.environ[f"TEST_MPIEXEC_{family}"]


def any_family():
    """MPICH if it is there, since it starts fastest."""
    return FAMILIES[0] if FAMILIES else "mpich"


def launcher(family=any_family(), ranks=2, fault=None):
    words = [mpiexec(family), *FLAGS[family], "-n", str(ranks)]
    if fault:
        words += ["env", f"TEST_FAULT={fault}", "LD_PRELOAD=" + os.environ[f"TEST_FAULTS_{family}"]]
    return words


class DoctorTest(unittest.TestCase):
    """Each test runs in an empty folder, which is also its TMPDIR and must be empty afterwards."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="doctor-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def tearDown(self):
        self.assertEqual(list(self.folder.iterdir()), [])

    def start(self, *arguments, env={}):
        variables = {**os.environ, "LD_PRELOAD": "", **LOCAL, "TMPDIR": str(self.folder), **env}
        doctor = subprocess.Popen([COMMAND, "doctor", *arguments], cwd=self.folder, env=variables,
                                  stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True,
                                  start_new_session=True)
        self.addCleanup(doctor.__exit__, None, None, None)
        self.addCleanup(doctor.kill)
        return doctor

    def doctor(self, *arguments, status=None, env={}):
        """Returns stdout and stderr."""
        doctor = self.start(*arguments, env=env)
        out, err = doctor.communicate(timeout=60)
        self.status = doctor.returncode
        if status is not None:
            self.assertEqual(self.status, status, out + err)
        return out, err

    def examine(self, probes, words, *flags, status=None, env={}):
        """Returns the JSON report, and its probes by name."""
        out, err = self.doctor("--format", "json", "--time-limit", "15", "--probes", probes, *flags,
                               "--", *words, status=status, env=env)
        self.assertTrue(out, err)
        report = json.loads(out)
        return report, {probe["name"]: probe for probe in report["probes"]}

    def expect(self, probe, result, evidence="", cause=None):
        self.assertEqual((probe["result"], probe["cause"]), (result, cause), probe)
        self.assertRegex(probe["evidence"], evidence or ".")
