"""Which steps must wait for which, so that a run takes the course that the oracle reckons with."""
from collections import defaultdict

from .order import Order
from .program import Flush, Join, Mutex, Operation, Poll, Step


def turns_of(order: Order) -> dict[Step, list[Step]]:
    steps = order.steps
    turns: dict[Step, list[Step]] = defaultdict(list)
    if order.program.lockstep:
        turns.update({step: [before] for before, step in zip(steps, steps[1:])})
        return turns
    for first, second in order.handovers():
        turns[second].append(order.unlocking(first))
    for step in steps:
        if isinstance(step, Poll) or (
                isinstance(step, Operation) and step.flag is not None and not step.writes):
            turns[step] = [next(each for each in order.earlier(step, Flush)
                                if each.bundle == step.bundle)]
        elif isinstance(step, Mutex) and step.takes:
            turns[step] += [each for each in order.earlier(step, Mutex) if (
                each.caller.rank, each.number) == (step.caller.rank, step.number)][:1]
        elif isinstance(step, Join):  # A rank makes no progress in pthread_join.
            turns[step] = [each for each in order.earlier(step, Step)
                           if step.child in each.callers][:1]
    return turns
