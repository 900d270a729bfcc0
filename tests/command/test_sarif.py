"""`report --format sarif`."""
import json
import os
import unittest
from urllib.parse import unquote

from journals import END, behind, count, finding, frame, process, site
from samples import HOSTILE, LEGIBLE, hostile_finding, site_in, write_source
from support import ERRORS, CommandTest

HALO = {"uri": "src/halo.c", "uriBaseId": "%SRCROOT%"}


def place(location):
    physical = location["physicalLocation"]
    return physical["artifactLocation"], physical.get("region", {}).get("startLine")


class Sarif(CommandTest):
    def sarif(self, *flags, status=0):
        done = self.rmaguard("report", "--format", "sarif", *flags, self.out, status=status)
        log = json.loads(done.stdout)
        self.assertEqual(log["version"], "2.1.0")
        (run,) = log["runs"]
        return run

    def annotated(self, fault, *flags):
        self.write(process(), finding(sites=[fault]), END)
        return place(self.sarif(*flags)["results"][0]["locations"][0])

    def fingerprints(self, *findings, root=None):
        self.write(process(), *findings, END)
        return [result["partialFingerprints"]["rmaguard/v1"]
                for result in self.sarif("--source-root", root or self.work)["results"]]

    def test_a_result_has_its_rule_sites_and_stack(self):
        created = site(41, 1, role="window", label="window created", stack=[])
        self.write(process(), finding(sites=[site(88), created]), count(12),
                   finding(90, rule="flush-unlocked-target", severity="warning"), finding(91), END)
        run = self.sarif("--enforce", status=ERRORS)
        rules = run["tool"]["driver"]["rules"]
        self.assertEqual([(each["level"], each["ruleId"], rules[each["ruleIndex"]]["id"])
                          for each in run["results"]],
                         [("error", "op-outside-epoch", "op-outside-epoch")] * 2 +
                         [("warning", "flush-unlocked-target", "flush-unlocked-target")])
        self.assertEqual([rule["properties"]["section"] for rule in rules], ["12.5", "12.5.4"])
        self.assertIn("open an access epoch first", rules[0]["help"]["text"])
        result = run["results"][0]
        self.assertEqual(result["message"]["text"], "put by rank 0 has no epoch.\n"
                         "See [window created on rank 1](1).\nHint: open one.")
        self.assertEqual(result["occurrenceCount"], 12)
        self.assertEqual([place(each) for each in result["locations"]], [(HALO, 88)])
        self.assertEqual([(each["id"], place(each)) for each in result["relatedLocations"]],
                         [(1, (HALO, 41))])
        (stack,) = result["stacks"]
        self.assertEqual([place(each["location"]) for each in stack["frames"]],
                         [(HALO, 88), (HALO, 7)])
        self.assertEqual(run["originalUriBaseIds"]["%SRCROOT%"]["uri"], self.work.as_uri() + "/")

    def test_paths_are_relative_to_the_root(self):
        source = write_source(self.work)
        link = self.scratch / "link"
        link.symlink_to(self.work)
        for file in (source, "./src//halo.c", f"{self.work}/build/../src/halo.c",
                     link / "src/halo.c"):
            self.assertEqual(self.annotated(site_in(file)), (HALO, 88), file)
            for root in ("../work/", link):
                self.assertEqual(self.annotated(site_in(file), "--source-root", root), (HALO, 88),
                                 (file, root))
        self.assertEqual(self.annotated(site_in("/gone/src/halo.c"), "--source-root", "/gone"),
                         (HALO, 88))

    def test_a_relative_file_is_taken_from_where_it_was_compiled(self):
        for file, directory in [("../src/halo.c", self.work / "build"), ("halo.c", "./src")]:
            self.assertEqual(self.annotated(site_in(file, directory=str(directory))), (HALO, 88))
        self.assertEqual(self.annotated(site(88, directory="/library", stack=[])),
                         ({"uri": "file:///library/src/halo.c"}, 88))

    def test_a_file_outside_the_root_keeps_its_path(self):
        sibling = self.scratch / "work2" / "a b#%.c"
        self.assertEqual(self.annotated(site_in(sibling)), ({"uri": sibling.as_uri()}, 88))

    def test_a_moved_checkout_is_known_by_its_source_line(self):
        write_source(self.work)
        self.assertEqual(self.annotated(site_in("/built/here/src/halo.c")), (HALO, 88))
        self.assertEqual(self.annotated(site_in("/library/src/halo.c", source="other();")),
                         ({"uri": "file:///library/src/halo.c"}, 88))

    def test_a_call_in_a_library_is_annotated_at_its_caller(self):
        write_source(self.work)
        for file in (None, "/usr/src/solver.c", "./src/solver.c"):
            inner = {**frame(5), "file": file, "module": "libsolver.so"}
            fault = site(5, source=None, stack=[inner, frame(60), frame(7)]) | inner
            self.assertEqual(self.annotated(fault), (HALO, 60))

    def test_every_result_names_some_file(self):
        self.assertEqual(self.annotated(site(88, file=None, stack=[])), ({"uri": "halo"}, None))
        self.write(process(), finding(sites=[]), END)
        self.assertEqual(place(self.sarif()["results"][0]["locations"][0]), ({"uri": "halo"}, None))

    def test_fingerprints_outlast_moved_lines_and_checkouts(self):
        def findings(root, line, source):
            return [finding(at, sites=[site_in(f"{root}/src/halo.c", at, source=source)])
                    for at in (line, line + 1)]

        before = self.fingerprints(*findings("/a", 10, "MPI_Put(x, y);"), root="/a")
        self.assertEqual(len(set(before)), 2)
        inserted = finding(3, sites=[site_in("/b/c/src/halo.c", 3, source="MPI_Put(z);")])
        after = self.fingerprints(inserted, *findings("/b/c", 50, "MPI_Put(x,y);"), root="/b/c")
        self.assertEqual(after[1:], before)

    def test_fingerprints_tell_findings_apart(self):
        variants = [finding(), finding(rule="op-wrong-target"), finding(sites=[site_in("b.c")]),
                    finding(sites=[site(88, function="other")]),
                    finding(sites=[site(88), site(3, role="holder")])]
        self.assertEqual(len({self.fingerprints(each)[0] for each in variants}), len(variants))

    def test_each_caller_keeps_its_fingerprint_beside_a_new_one(self):
        (old,) = self.fingerprints(behind(1, ["solve", "main"], ["save", "main"]))
        both = self.fingerprints(behind(1, ["a", "main"], ["b", "main"], shift=3),
                                 behind(2, ["save", "main"], ["solve", "main"], shift=3))
        self.assertEqual([each == old for each in both], [False, True])
        self.assertEqual([result["partialFingerprints"]["primaryLocationLineHash"]
                          for result in self.sarif()["results"]], both)

    def test_a_suppressed_finding_is_left_out_or_marked(self):
        self.write(process(), finding(1), finding(2, suppressed=True), END)
        self.assertEqual(len(self.sarif()["results"]), 1)
        self.assertEqual([each["suppressions"] for each in self.sarif("--verbose")["results"]],
                         [[], [{"kind": "external", "status": "accepted"}]])

    def test_the_invocation_says_whether_the_run_is_complete(self):
        self.write(process(0, 2), END)
        (invocation,) = self.sarif()["invocations"]
        self.assertFalse(invocation["executionSuccessful"])
        (notice,) = invocation["toolExecutionNotifications"]
        self.assertEqual(notice["level"], "error")
        self.assertIn("no journal from rank 1", notice["message"]["text"])
        self.write(process(1, 2), END)
        run = self.sarif()
        self.assertEqual((run["invocations"][0]["executionSuccessful"], run["results"]), (True, []))

    def test_names_stay_text(self):
        self.write(process(), hostile_finding(), END)
        run = self.sarif("--source-root", os.fsdecode(b"/caf\xe9 #1"))
        self.assertEqual(run["originalUriBaseIds"]["%SRCROOT%"]["uri"], "file:///caf%E9%20%231/")
        (result,) = run["results"]
        (location,) = result["locations"]
        uri = place(location)[0]["uri"]
        self.assertRegex(uri, r"^[\w%/.~-]+$")
        self.assertEqual(unquote(uri), HOSTILE)
        self.assertEqual(location["logicalLocations"][0]["name"], LEGIBLE)
        self.assertEqual(result["properties"]["windows"], [LEGIBLE])
        self.assertIn(r"\]\]></script><!--\[a\](b){{0}}\x01", result["message"]["text"])


if __name__ == "__main__":
    unittest.main()
