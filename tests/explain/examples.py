"""Takes the examples from what `rmaguard explain` prints, and makes one C program of them."""
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent


@dataclass
class Example:
    rule: str
    heading: str
    code: str
    level: str  # the first that its text names

    @property
    def draws_its_rule(self) -> bool:
        return self.heading in ("Wrong", "Noted")


def explain(command: str, *arguments: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([command, "explain", *arguments], capture_output=True, text=True,
                          timeout=60)


def listed_rules(command: str) -> list[str]:
    return [row.split()[0] for row in explain(command).stdout.splitlines()[1:]]


def examples_of(command: str, rule: str) -> list[Example]:
    text = explain(command, rule).stdout
    blocks = re.findall(r"^([\w ]+):\n((?:    .*\n)+)", text, re.MULTILINE)
    level, *_ = *re.findall(r"--checks\s+(races|memory)", text), "rules"
    return [Example(rule, heading, code, level) for heading, code in blocks]


def program(examples: list[Example]) -> str:
    """A C program that runs the example whose index is its argument."""
    text = '#include "preamble.h"\nint main(int argc, char **argv) {\n'
    for index, example in enumerate(examples):
        set_up = "" if "MPI_Init" in example.code else "set_up();"
        text += (f"if (argc == 2 && atoi(argv[1]) == {index}) {{ {set_up}\n"
                 f'#line 1 "{example.rule} ({example.heading})"\n{example.code}}}\n')
    return text + "tear_down();\n}\n"


def compile_examples(examples: list[Example], mpicc: str, *flags: str) -> None:
    with tempfile.NamedTemporaryFile("w", suffix=".c") as source:
        print(program(examples), file=source, flush=True)
        subprocess.run([mpicc, "-std=gnu11", "-fopenmp", "-Wall", "-Wextra", "-Werror",
                        f"-I{HERE}", *flags, source.name], check=True, timeout=100)
