"""The release check must find the same, however the program gets to its allocator."""
import json
import platform

from preload import SETUP, PreloadTest
from runner.declarations import Run, SUITE, read_scenarios, site_in
from runner.launch import SKIPPED, Outcome, execute
from runner.verdict import judge

ALLOCATOR = SETUP.programs.parent / "libtest-allocator.so"
SIZELESS_ALLOCATOR = SETUP.programs.parent / "libtest-allocator-sizeless.so"
LINKINGS = ["lazy", "now", "no-pie", *["no-plt"] * (platform.machine() == "x86_64")]
BOTH_USED_IT = ["rank 0 used the test allocator", "rank 1 used the test allocator"]


class Linking(PreloadTest):
    def run_as_declared(self, program: str, linking: str, name: str, *settings: str,
                        may_miss: str = "") -> Outcome:
        """Only the ranks see the settings. `may_miss` is the label of a site."""
        source = SUITE / "lifetime" / "jobs" / f"{program}.c"
        scenario, = (each for each in read_scenarios(source) if each.name == name)
        for each in scenario.expectations if may_miss else []:
            each.optional = each.at == site_in(source, may_miss)
        out = f"out-{len(list(self.folder.iterdir()))}"
        job = execute([SETUP.command, "run", "--out", out, "--", *SETUP.launcher(Run()),
                       "env", *settings, SETUP.programs / f"{program}-{linking}", name, "none"],
                      self.folder)
        if job.status == SKIPPED:
            self.skipTest(job.stderr.partition("\n")[0])
        report = execute([SETUP.command, "report", "--format", "json", out], self.folder)
        faults = judge(Run(), scenario.expectations, job.status, json.loads(report.stdout))
        self.assertEqual(faults, [], job)
        return job

    def test_each_way_of_binding(self) -> None:
        for linking in LINKINGS:
            with self.subTest(linking):
                self.run_as_declared("releases", linking, "middle_of_a_block")

    def test_address_of_free_keeps_its_value(self) -> None:
        for linking in LINKINGS:
            with self.subTest(linking):
                self.run_as_declared("address", linking, "of_free")

    def test_linked_allocator(self) -> None:
        job = self.run_as_declared("releases", "allocator", "middle_of_a_block")
        self.assert_ends(job, 0, BOTH_USED_IT)

    def test_preloaded_allocator(self) -> None:
        for order in f"{ALLOCATOR}:{SETUP.library}", f"{SETUP.library}:{ALLOCATOR}":
            with self.subTest(order):
                job = self.run_as_declared("releases", "lazy", "middle_of_a_block",
                                           f"LD_PRELOAD={order}")
                self.assert_ends(job, 0, BOTH_USED_IT)

    def test_allocator_that_tells_no_sizes(self) -> None:
        # hwloc's Linux component calls libudev, which asks for sizes itself.
        job = self.run_as_declared("releases", "lazy", "start_of_a_block",
                                   "HWLOC_COMPONENTS=-linux",
                                   f"LD_PRELOAD={SETUP.library}:{SIZELESS_ALLOCATOR}")
        self.assert_ends(job, 0, BOTH_USED_IT)

    def test_plugin_with_an_allocator_of_its_own(self) -> None:
        self.run_as_declared("deep_binding", "allocator", "beside_another_allocator",
                             f"PLUGIN={SETUP.programs.parent / 'libtest-plugin.so'}")

    if SETUP.family == "mpich":
        def test_ucx_still_hears_of_unmappings(self) -> None:
            self.skip_on("intel2021", "it does not use UCX")
            # UCX 1.13 deadlocks by itself if it relocates malloc as well as mmap.
            for mode, left_to_ucx in ("reloc", "munmap"), ("bistro", ""):
                with self.subTest(mode):
                    self.run_as_declared("releases", "lazy", "with_a_listener_in_ucx",
                                         f"UCX_MEM_MMAP_HOOK_MODE={mode}",
                                         "UCX_MEM_MALLOC_RELOC=no", may_miss=left_to_ucx)
