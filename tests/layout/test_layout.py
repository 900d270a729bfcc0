"""The folders of src use each other as docs/architecture.md says, and no modules form a cycle.

A module is a source file with its header. It depends on what it includes, and on what defines a
symbol that it uses: a declaration in some third header must not hide that.
"""
import json
import os
import re
import subprocess
import unittest
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = ROOT / "src"
BUILD = Path(os.environ["BUILD_DIR"])

# A folder may use those on later lines, but not those beside it.
LAYERS = [
    ["preload", "wrappers"],
    ["lifecycle"],
    ["checker", "fixups"],
    ["state"],
    ["transport"],
    ["mpi"],
    ["report"],
    ["instrument"],
    ["common"],
    ["os"],
    ["util"],
]
DEPTHS = {folder: depth for depth, line in enumerate(LAYERS) for folder in line}
# Otherwise an analysis uses no other.
ANALYSIS_USES = {("deadlock", "matching")}
# The preloaded library needs libc alone, and is linked by itself.
PRELOAD_USES = {"preload", "report", "instrument", "common", "os", "util"}
BACK_END_TARGETS = r"backend-[\w-]+|rmaguard-(common|base|symbols|core)"

Graph = dict[str, dict[str, str]]  # from each module, to each that it uses, with the evidence


def module_of(path: Path) -> str:
    return str(path.relative_to(SOURCE).with_suffix(""))


def add_includes(graph: Graph) -> None:
    for path in sorted(SOURCE.rglob("*.[ch]")):
        for name in re.findall(r'^#include "(.*)"', path.read_text(), re.MULTILINE):
            if (SOURCE / name).exists():
                graph[module_of(path)][module_of(SOURCE / name)] = f"includes {name}"


def back_end_objects() -> dict[str, str]:
    """The module of each object file that is linked into a back end."""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        output = re.search(rf" -o (\S*/({BACK_END_TARGETS})\.dir/\S+)", entry["command"])
        source = Path(entry["file"]).resolve()
        if output and source.parent != SOURCE / "preload":
            objects[str(Path(entry["directory"], output[1]))] = module_of(source)
    return {path: module for path, module in objects.items() if Path(path).exists()}


def add_symbols(graph: Graph) -> int:
    """Returns how many uses it has found."""
    objects = back_end_objects()
    listing = subprocess.check_output(["nm", "--extern-only", "-AP", *objects], text=True)
    rows = [(objects[path[:-1]], name, kind)
            for path, name, kind, *_ in map(str.split, listing.splitlines())]
    homes = {name: module for module, name, kind in rows if kind in "TDBR"}
    uses = [(module, name) for module, name, kind in rows if kind == "U" and name in homes]
    for module, name in uses:
        graph[module].setdefault(homes[name], f"uses {name}")
    return len(uses)


def may_use(user: str, used: str) -> bool:
    ours, theirs = user.split("/"), used.split("/")
    if ours[0] == "preload":
        # This file defines the thread-local variables of all layers.
        return theirs[0] in PRELOAD_USES or user == "preload/thread_locals"
    if ours[0] != theirs[0]:
        return DEPTHS[ours[0]] < DEPTHS[theirs[0]]
    if ours[0] == "checker" and len(theirs) > 2:
        return ours[1] == theirs[1] or (ours[1], theirs[1]) in ANALYSIS_USES
    return True


def forbidden_uses(graph: Graph) -> list[str]:
    return [f"{user} {evidence} ({used})" for user, uses in graph.items()
            for used, evidence in uses.items() if not may_use(user, used)]


def find_cycle(graph: Graph) -> list[str]:
    try:
        TopologicalSorter({user: uses.keys() - {user} for user, uses in graph.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        return [f"{user} {graph[user][used]}" for user, used in zip(cycle, cycle[1:])]
    return []


class Layout(unittest.TestCase):
    graph: Graph = defaultdict(dict)
    maxDiff = None

    @classmethod
    def setUpClass(cls) -> None:
        add_includes(cls.graph)
        assert add_symbols(cls.graph) > 100, "the back end has not been built"

    def test_every_folder_has_a_layer(self) -> None:
        self.assertEqual({path.name for path in SOURCE.iterdir() if path.is_dir()}, set(DEPTHS))

    def test_folders_use_only_those_below(self) -> None:
        self.assertEqual(forbidden_uses(self.graph), [])

    def test_no_modules_form_a_cycle(self) -> None:
        self.assertEqual(find_cycle(self.graph), [])

    def test_the_guides_name_paths_that_exist(self) -> None:
        for guide in "docs/architecture.md", "CONTRIBUTING.md":
            paths = re.findall(r"`((?:src|tools|tests)/[\w./]+)`", (ROOT / guide).read_text())
            self.assertTrue(paths)
            self.assertEqual([path for path in paths if not (ROOT / path).exists()], [], guide)

    def test_the_rules_catch_what_they_should(self) -> None:
        for user, used in [("state/window", "checker/wording"), ("fixups/a", "checker/wording"),
                           ("checker/matching/a", "checker/deadlock/b"), ("preload/a", "mpi/job")]:
            self.assertEqual(len(forbidden_uses({user: {used: "includes"}})), 1)
        self.assertEqual(len(find_cycle({"a": {"b": "uses"}, "b": {"a": "uses"}})), 2)


if __name__ == "__main__":
    unittest.main()
