"""Gives accesses their addresses, so that many conflict and yet are in order."""
from dataclasses import replace
from itertools import combinations
from random import Random

from .oracle import Access, accesses_of, race_between
from .order import Order
from .program import (DATA_BYTES, ELEMENT_BYTES, OWN, SHAPES, Collective, Message, Operation,
                      Setting, Span, Touch)

MARGIN = 16  # The second window over an area begins here.
AIMED_TRIES = 8


class Addresses:
    def __init__(self, random: Random, setting: Setting, order: Order):
        self.random, self.setting, self.order = random, setting, order
        self.windows = order.program.windows
        self.placed: list[Access] = []

    def assign(self, carelessness: float) -> None:
        for step in self.order.steps:
            if isinstance(step, Operation) and step.flag is not None:
                self.place_flag(step, step.flag)
            elif isinstance(step, (Operation, Touch)) or (
                    isinstance(step, Message) and self.random.random() < 0.5):
                self.place(step, careless=self.random.random() < carelessness)

    def place_flag(self, step: Operation, flag: int) -> None:
        step.remote = Span(self.windows[step.window].area, DATA_BYTES + 4 * flag, "MPI_INT", 1)
        first = DATA_BYTES + 32 * flag + 16 * step.writes
        step.buffers = {role: Span(OWN, first + 4 * index, "MPI_INT", 1)
                        for index, role in enumerate(roles_of(step))}

    def place(self, step: Operation | Touch | Message, careless: bool) -> None:
        tries = 0
        while True:
            tries += 1
            aim = 0.8 if tries <= AIMED_TRIES else 0.0
            if isinstance(step, Touch):
                element, elements = self.random.choice([
                    ("MPI_BYTE", 1), ("MPI_INT", 1), ("MPI_INT", 1), ("MPI_LONG", 1),
                    ("MPI_BYTE", self.random.randint(17, 40))])
                step.span = self.span(step.caller.rank, self.local_area(0.7), element, elements,
                                      aim)
            elif isinstance(step, Message):
                blocks = 2 * len(step.callers) if isinstance(step, Collective) else 1
                step.span = None if tries > 2 * AIMED_TRIES else self.span(
                    step.caller.rank, self.local_area(0.5), "MPI_INT", blocks * step.elements, aim,
                    shaped=blocks == 1 and step.elements > 1)
            else:
                self.draw_operation(step, aim)
            accesses = accesses_of(step, self.order)
            overlaps_itself = any(
                (one.rank, one.span.area) == (other.rank, other.span.area)
                and one.bytes & other.bytes for one, other in combinations(accesses, 2))
            if not overlaps_itself and (careless or tries > 10 * AIMED_TRIES or not any(
                    race_between(old, new, self.order) for old in self.placed for new in accesses)):
                self.placed += accesses
                return

    def local_area(self, in_window: float) -> int:
        return self.random.choice(self.windows).area if self.random.random() < in_window else OWN

    def draw_operation(self, step: Operation, aim: float) -> None:
        random = self.random
        element = random.choice(["MPI_INT"] * 5 + ["MPI_LONG", "MPI_UNSIGNED"]
                                + ["MPI_BYTE"] * (not step.is_atomic))
        # Mostly too long to be taken for a flag, whose assumed order would hide races.
        elements = random.choice([1, 4, 20, 24] if element == "MPI_BYTE" else [1, 5, 6, 8, 8, 8])
        if step.call == "Compare_and_swap":
            element, elements = "MPI_INT", 1  # Open MPI 4 crashes on 8 bytes.
        elif step.call == "Fetch_and_op":
            elements = 1
        shaped = elements > 1 and not (step.is_atomic and self.setting.uses_pt2pt)
        step.remote = self.span(step.target, self.windows[step.window].area, element, elements,
                                aim, shaped, self.windows[step.window].unit)
        if step.is_atomic and self.setting.family == "openmpi" and not self.setting.uses_pt2pt:
            # Open MPI's accumulates may hang on a misaligned element.
            offset = step.remote.offset
            step.remote = replace(step.remote, offset=offset - offset % ELEMENT_BYTES[element])
        step.buffers = {role: self.span(step.caller.rank, self.local_area(0.15), element, elements,
                                        aim / 2, shaped) for role in roles_of(step)}

    def span(self, rank: int, area: int, element: str, elements: int, aim: float,
             shaped: bool = False, unit: int = 1) -> Span:
        random = self.random
        span = Span(area, 0, element, elements)
        if shaped and random.random() < 0.3:
            span = replace(span, shape=random.choice(
                [name for name, (selected, _) in SHAPES.items() if elements % len(selected) == 0]))
        near = [each for each in self.placed if (each.rank, each.span.area) == (rank, area)]
        offset = random.randrange(DATA_BYTES)
        if near and random.random() < aim:
            other = random.choice(near[-3:])
            # On it, across its edge, or right beside it.
            offset = random.choice([other.span.offset, other.span.offset, other.bytes.bit_length(),
                                    random.randint(other.span.offset - span.bytes.bit_length(),
                                                   other.bytes.bit_length())])
        offset = max(MARGIN, min(offset, DATA_BYTES - span.bytes.bit_length()))
        alignment = ELEMENT_BYTES[element] if elements == 1 else min(4, ELEMENT_BYTES[element])
        return replace(span, offset=offset - offset % max(unit, alignment))


def roles_of(step: Operation) -> list[str]:
    return [*["origin"] * step.writes, *["compare"] * (step.call == "Compare_and_swap"),
            *["result"] * step.fetches]
