"""Makes one of the mistakes that people make, and leaves the program valid but for races."""
from dataclasses import replace
from random import Random

from .messages import COLLECTIVES
from .program import (Collective, EpochCall, Finish, Flush, Lock, Operation, Program, Setting,
                      Spawn, Step, Touch)


def weaker(random: Random, setting: Setting, step: Step) -> Step | None:
    if isinstance(step, Flush) and not step.local:
        return replace(step, local=True, target=None if setting.uses_pt2pt else step.target)
    if isinstance(step, Lock) and step.exclusive:
        return replace(step, exclusive=False)
    if isinstance(step, Collective) and step.bundle is not None:
        return replace(step, call=random.choice(COLLECTIVES))
    return None


def too_early(steps: list[Step], step: Operation | Touch) -> list[Step] | None:
    """Before its caller's previous step."""
    index = steps.index(step)
    for place in reversed(range(index)):
        other = steps[place]
        if isinstance(other, Spawn) and other.child == step.caller or (
                isinstance(other, EpochCall) and isinstance(step, Operation)
                and step.caller.rank in (each.rank for each in other.callers)):
            break
        if step.caller in other.callers:
            return [*steps[:place], step, *steps[place:index], *steps[index + 1:]]
    return None


def with_mistake(random: Random, setting: Setting, program: Program) -> Program:
    steps = program.steps
    flags = {step.bundle for step in steps if isinstance(step, Operation)} - {None}
    step = random.choice(steps)
    choices = []
    if step.bundle is not None:
        choices.append([each for each in steps if each.bundle != step.bundle])
    if step.bundle not in flags:  # whose steps make sure that the fetch sees the write
        if other := weaker(random, setting, step):
            choices.append([other if each is step else each for each in steps])
        if isinstance(step, Finish) and not step.caller.thread:
            choices.append([*(each for each in steps if each is not step), step])
        if isinstance(step, (Operation, Touch)) and (moved := too_early(steps, step)):
            choices.append(moved)
    return replace(program, steps=random.choice(choices or [steps]))
