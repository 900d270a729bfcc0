"""Every probe passes on a real library, and the faults that real libraries have are found."""
import os
import subprocess
import unittest
from pathlib import Path

from doctor import FAILED, DoctorTest, launcher, mpiexec

ON_HOSTS = Path(__file__).resolve().parent.parent / "mpi" / "on-hosts"


class OpenMpi(DoctorTest):
    def test_all_probes(self):
        report, probes = self.examine("all", launcher("openmpi", 3), "--time-limit", "20")
        self.assertEqual(list(report), ["format", "complete", "seconds", "mpi", "library", "ranks",
                                        "hosts", "probes"])
        self.assertEqual((report["format"], report["complete"], report["ranks"]), (1, True, 3))
        self.assertRegex(report["mpi"], r"^Open MPI \d")
        self.assertTrue(Path(report["library"]).is_file())
        [host] = report["hosts"]
        self.assertEqual((host["name"], host["architecture"], host["ranks"]),
                         (os.uname().nodename, os.uname().machine, [0, 1, 2]))
        self.assertEqual(list(probes["messages"]), ["name", "promised", "result", "cause",
                                                    "evidence", "output", "seconds", "remedy",
                                                    "retry", "known_fault"])
        self.expect(probes.pop("shared-across-hosts"), "skipped", "needs 2 hosts")
        swap = probes.pop("compare-and-swap")
        self.assertEqual(len(probes), 12)
        for probe in probes.values():
            self.expect(probe, "pass")
            self.assertEqual((probe["remedy"], probe["retry"]), (None, None))

        if report["mpi"] == "Open MPI 4.1.4":
            self.assertEqual(self.status, FAILED)
            self.expect(swap, "fail", r"SIGSEGV in MPI_\w+, at mca_btl_vader", "crash")
            self.expect(swap["retry"], "pass")
            self.assertEqual(swap["known_fault"], "compare-and-swap-crash")
            self.assertIn("OMPI_MCA_btl_vader_single_copy_mechanism=none", swap["remedy"])
            self.assertNotIn("pt2pt", swap["remedy"])
            # The remedy breaks nothing else.
            self.examine("compare-and-swap,threads", launcher("openmpi"), status=0,
                         env=swap["retry"]["settings"])

    def test_on_two_hosts_behind_a_script(self):
        if subprocess.run([ON_HOSTS, "--probe"], capture_output=True).returncode:
            self.skipTest("network namespaces cannot be made here")
        report, probes = self.examine("rma-order,shared-order,shared-across-hosts",
                                      [ON_HOSTS, "openmpi", "2", "1"], status=0,
                                      env={"MPIEXEC": mpiexec("openmpi"),
                                           "OMPI_MCA_btl_tcp_if_include": "eth0",
                                           "OMPI_MCA_oob_tcp_if_include": "eth0"})
        self.assertEqual([(host["name"], host["ranks"]) for host in report["hosts"]],
                         [("host1", [0]), ("host2", [1])])
        self.expect(probes["rma-order"], "pass")
        self.expect(probes["shared-order"], "skipped", "share memory")
        self.expect(probes["shared-across-hosts"], "pass", "refuses")


class Mpich402(DoctorTest):
    def examine_it(self, probes, ranks, status, **variables):
        report, found = self.examine(probes, launcher("mpich", ranks), env=variables)
        if report["mpi"] != "MPICH 4.0.2":
            self.skipTest(f"these are faults of MPICH 4.0.2, not of {report['mpi']}")
        self.assertEqual(self.status, status, found)
        return found

    def test_it_misplaces_data_and_confuses_posts(self):
        probes = self.examine_it("unaligned-base,odd-sizes,pscw-groups", 3, FAILED)
        self.expect(probes["unaligned-base"], "fail", "8 bytes before the window", "check")
        self.expect(probes["unaligned-base"]["retry"], "fail", cause="check")
        self.assertIn("library fixup", probes["unaligned-base"]["remedy"])
        self.assertNotIn("NOLOCAL", probes["unaligned-base"]["remedy"])
        self.expect(probes["odd-sizes"], "fail", "24 bytes a rank", "check")
        self.assertIn("MPIR_CVAR_NOLOCAL=1 UCX_TLS='^sm'", probes["odd-sizes"]["remedy"])
        self.assertEqual(probes["pscw-groups"]["result"], "fail")
        self.assertRegex(probes["pscw-groups"]["evidence"],
                         "reached rank 1 before that had posted|it hung.*in MPI_Win_start")

    def test_what_is_not_promised_does_not_fail_it(self):
        probes = self.examine_it("compare-and-swap,pscw-groups,polling,shared-across-hosts", 2, 0,
                                 MPIR_CVAR_NUM_CLIQUES="2")
        self.expect(probes["compare-and-swap"], "pass")
        self.expect(probes["pscw-groups"], "skipped", "needs 3 ranks")
        self.expect(probes["polling"], "warning", "MPI_Win_sync", "check")
        self.assertEqual(probes["shared-across-hosts"]["result"], "warning")
        self.assertIn("shared fixup", probes["shared-across-hosts"]["remedy"])
        self.assertFalse(probes["polling"]["promised"])


if __name__ == "__main__":
    unittest.main()
