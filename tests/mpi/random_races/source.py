"""Writes many programs as one C file, with a line for each step."""
from .generator import Case
from .program import Operation, Setting, Step
from .statements import LOCALS, Statements, number_of, operation_call
from .turns import turns_of


class Source:
    def __init__(self, cases: list[Case], setting: Setting):
        self.lines = ['#include "random_races/harness.h"', "#include <string.h>"]
        self.site: dict[Step, int] = {}  # the line that a report gives for it
        self.lines_of: dict[int, range] = {}  # by seed
        self.communicators = {tuple(range(setting.ranks)): 0}
        for case in cases:
            first = len(self.lines) + 1
            self.add_program(case)
            self.lines_of[case.program.seed] = range(first, len(self.lines) + 1)
        self.add_tables(cases, setting)

    def communicator(self, world_ranks: tuple[int, ...]) -> int:
        return self.communicators.setdefault(world_ranks, len(self.communicators))

    def add_shared_sites(self, case: Case) -> None:
        lines: dict[str, int] = {}
        for step in case.order.all(Operation):
            name, arguments = operation_call(step, case.program)
            if name not in lines:
                parameters = ", ".join(f"{kind} p{n}" for n, (kind, _) in enumerate(arguments))
                values = ", ".join(f"p{n}" for n in range(len(arguments)))
                self.lines.append(f"static void {name}_{case.program.seed}({parameters})"
                                  f" {{ {name}({values}); }}")
                lines[name] = len(self.lines)
            self.site[step] = lines[name]

    def add_program(self, case: Case) -> None:
        program, position, turns = case.program, case.order.position, turns_of(case.order)
        awaited = {step for steps in turns.values() for step in steps}
        statements = Statements(program, self.communicator)
        self.lines.append(f"/* world ranks {program.members}, {program.windows} */")
        if program.shares_sites:
            self.add_shared_sites(case)
        self.lines.append(f"static void program_{program.seed}(int me) {{ {LOCALS}")
        for step in program.steps:
            if isinstance(step, Operation):
                name, arguments = operation_call(step, program)
                name += f"_{program.seed}" * program.shares_sites
                statement = f"{name}({', '.join(value for _, value in arguments)});"
            else:
                statement = statements.of(step)
            callers = " || ".join(f"me == {number_of(each)}" for each in step.callers)
            waits = "".join(f"await({position[each]}, {len(each.callers)}); "
                            for each in turns[step])
            passing = f" pass({position[step]});" * (step in awaited)
            self.lines.append(f"    if ({callers}) {{ {waits}{statement}{passing} }}")
            self.site.setdefault(step, len(self.lines))
        self.lines.append("}")

    def add_tables(self, cases: list[Case], setting: Setting) -> None:
        self.lines.append("const struct program programs[] = {")
        for program in (case.program for case in cases):
            windows = ", ".join(f"{{{each.flavour}, {each.area}, {each.offset}, {each.unit},"
                                f" {int(each.relaxed)}}}" for each in program.windows)
            self.lines.append(
                f"    {{program_{program.seed}, {program.seed}, {len(program.steps)},"
                f" {self.communicator(program.members)}, {program.storage}, {{{windows}}}}},")
        self.lines += ["    {0}};", "const struct members communicators[] = {"]
        self.lines += [f"    {{{len(ranks)}, {{{', '.join(map(str, ranks))}}}}},"
                       for ranks in self.communicators]
        level = "SINGLE" if not setting.threads else (
            "FUNNELED" if setting.uses_pt2pt else "MULTIPLE")
        self.lines += ["    {0}};", f"const int thread_level = MPI_THREAD_{level};", ""]

    def listing(self, seed: int) -> list[str]:
        return [f"{number:6} {self.lines[number - 1]}" for number in self.lines_of[seed]]
