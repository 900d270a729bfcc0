"""The probes that no library at hand fails are shown a fault by the shim in faults/."""
import unittest

from doctor import FAILED, UNFINISHED, DoctorTest, any_family, launcher


class Faults(DoctorTest):
    def failed(self, fault, names, evidence, cause="check"):
        probes = self.examine(names, launcher(fault=fault), status=FAILED)[1]
        for name in names.split(","):
            self.expect(probes[name], "fail", evidence, cause)
            self.assertTrue(probes[name]["remedy"])
        return probes

    def test_a_torn_message(self):
        probe = self.failed("torn-message", "messages", "in a message: .* was 0x00")["messages"]
        self.expect(probe["retry"], "fail", cause="check")
        self.assertNotIn("shared-memory", probe["remedy"])

    def test_a_store_published_after_its_flag(self):
        self.failed("late-store", "shared-order", "wrong data .* a store announced by a flag")

    def test_a_put_published_after_its_flag(self):
        self.failed("late-put", "rma-order", "wrong data .* a flushed put")

    def test_atomics_that_are_not(self):
        self.failed("not-atomic", "atomicity,compare-and-swap", "a counter")

    def test_threads_that_share_a_buffer(self):
        self.failed("one-staging-buffer", "threads", "a thread's own put")

    def test_an_error_from_a_call(self):
        probes = self.failed("no-window", "odd-sizes", "MPI_Win_allocate failed on rank", "error")
        self.assertIn("one-sided component", probes["odd-sizes"]["remedy"])

    def test_an_abort_at_the_end_is_not_held_against_the_probe(self):
        probes = self.failed("no-end", "finalize", "SIGABRT in MPI_Finalize", "crash")
        self.expect(probes["startup"], "pass")

    def test_a_library_that_does_not_start(self):
        report, probes = self.examine("messages", launcher(fault="no-start"), status=FAILED)
        self.expect(probes["startup"], "fail", "before MPI_Init had returned", "crash")
        self.assertIn("the transport cannot be opened", probes["startup"]["output"])
        self.expect(probes["messages"], "unfinished", "startup did not pass")
        self.assertFalse(report["complete"])

    def test_a_crash_that_shared_memory_causes_gets_the_setting(self):
        out, err = self.doctor("--probes", "messages,shared-order", "--time-limit", "15",
                               *launcher(fault="receive-crash"), status=FAILED)
        setting = {"mpich": "MPIR_CVAR_NOLOCAL=1", "openmpi": "OMPI_MCA_btl=self,tcp"}[any_family()]
        self.assertRegex(out, r"^Library: +\w.*\.so.*\nProcessor: \w.*\nHosts: .*\(ranks 0, 1\)\n")
        self.assertRegex(out, r"FAIL +messages: rank \d got SIGSEGV in MPI_Waitany, at libfaults")
        self.assertRegex(out, rf"with shared memory off: pass.*\n +remedy: turn .*: {setting}")
        self.assertRegex(out, r"\npass +shared-order")
        self.assertIn("probing messages, with other settings", err)

    def test_a_hang_says_where_the_ranks_are(self):
        self.failed("no-progress", "progress", "rank 0 in MPI_Win_unlock; rank 1 in MPI_Recv",
                    "hang")

    def test_slowness_is_no_hang(self):
        probes = self.examine("atomicity", launcher(fault="slow"), status=0)[1]
        self.assertGreater(probes["atomicity"]["seconds"], 2.5)

    def test_to_skip_everything_is_no_pass(self):
        report, probes = self.examine("threads", launcher(fault="no-threads"), status=UNFINISHED)
        self.expect(probes["threads"], "skipped", "MPI_THREAD_MULTIPLE")
        self.assertFalse(report["complete"])


if __name__ == "__main__":
    unittest.main()
