"""From a seed to a program and its races."""
from dataclasses import dataclass
from random import Random

from .addresses import Addresses
from .assumed_order import AssumedOrder
from .mistakes import with_mistake
from .oracle import Race, races_in
from .order import Order
from .program import Program, Setting
from .skeleton import Skeleton

MISTAKES_TRIED = 25


@dataclass
class Case:
    program: Program
    order: Order
    races: list[Race]  # which may be reported
    promised: list[Race]  # those of them that no assumed order can hide


def judged(program: Program) -> Case:
    order = Order(program)
    races = races_in(order)
    return Case(program, order, races, races and races_in(AssumedOrder(program, order)))


def generate(seed: int, setting: Setting) -> Case:
    """Four in ten have no race, as many have one mistake, and the rest are careless throughout."""
    random = Random(f"{seed} {setting}")
    kind = random.choice(["sound", "sound", "mistaken", "mistaken", "careless"])
    program = Skeleton(random, setting, seed).draw()
    Addresses(random, setting, Order(program)).assign(0.5 if kind == "careless" else 0.0)
    for _ in range(MISTAKES_TRIED if kind == "mistaken" else 0):
        if (case := judged(with_mistake(random, setting, program))).promised:
            return case
    return judged(program)
