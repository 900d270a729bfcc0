"""Runs the `console` blocks of the guide's pages, and compares the output with theirs.

Three dots in a line stand for any text, and a line of three dots for any lines.
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SEPARATOR = "--- the next command ---"
LOCAL = {"UCX_TLS": "self,sm", "UCX_LOG_LEVEL": "error", "OMPI_MCA_pml": "ob1",
         "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo",
         "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_odls_base_sigkill_timeout": "0",
         "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1"}


def steps_of(page: str) -> list[tuple[str, str]]:
    """Each command with its output."""
    blocks = "".join(re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", blocks, re.MULTILINE)


def pattern_for(output: str) -> str:
    return "".join(r"(?:.*\n)*" if line == "..."
                   else ".*".join(map(re.escape, line.split("..."))) + r"\n"
                   for line in output.splitlines())


def anchors_of(page: Path) -> set[str]:
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)}


class Guide(unittest.TestCase):
    def follow(self, name: str) -> None:
        steps = steps_of((ROOT / "docs" / name).read_text())
        self.assertGreater(len(steps), 5)
        script = "".join(f'{command}\nstatus=$?; echo "{SEPARATOR}"; (exit $status)\n'
                         for command, _ in steps)
        with tempfile.TemporaryDirectory() as folder:
            for source in (ROOT / "examples").glob("*.c"):
                shutil.copy(source, folder)
            for program in "mpicc", "mpiexec":
                wrapper = Path(folder, program)
                wrapper.write_text(f'#!/bin/sh\nexec {program}.mpich "$@"\n')
                wrapper.chmod(0o755)
            path = f"{folder}:{Path(os.environ['TEST_COMMAND']).parent}:{os.environ['PATH']}"
            printed = subprocess.run(["timeout", "120", "bash", "-c", script], cwd=folder,
                                     text=True, env={**os.environ, **LOCAL, "PATH": path},
                                     stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                     stderr=subprocess.STDOUT).stdout.replace(f"{folder}/", "")
        outputs = printed.split(f"{SEPARATOR}\n")
        self.assertEqual(len(outputs), len(steps) + 1, printed)
        for (command, expected), output in zip(steps, outputs):
            self.assertTrue(re.fullmatch(pattern_for(expected), output), f"$ {command}\n{output}")

    def test_the_tutorial(self) -> None:
        self.follow("tutorial.md")

    def test_the_stories(self) -> None:
        self.follow("stories.md")

    def test_every_link_has_its_target(self) -> None:
        links = [(page, link) for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"))
                 for link in re.findall(r"\]\(([^):]+)\)", page.read_text())]
        self.assertGreater(len(links), 100)
        for page, link in links:
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            with self.subTest(f"{page.name}: {link}"):
                self.assertTrue(target.exists() and (not anchor or anchor in anchors_of(target)))

    def test_another_output_is_noticed(self) -> None:
        pattern = pattern_for("a ... c\n...\nd\n")
        self.assertEqual([bool(re.fullmatch(pattern, each))
                          for each in ("a b c\nx\nd\n", "a b c\nx\n", "a b\nd\n")],
                         [True, False, False])


if __name__ == "__main__":
    if not all(map(shutil.which, ("mpiexec.mpich", "mpiexec.openmpi"))):
        print("skipped: the guide\n  it needs both of Debian's MPIs")
        sys.exit(77)
    unittest.main()
