"""Draws the calls that open and close one window's epochs."""
from random import Random
from typing import Iterator, Sequence, TypeVar

from .program import (Caller, Collective, Complete, Fence, Lock, Post, Setting, Start, Step, Unlock,
                      Wait)

Item = TypeVar("Item")


def shuffled(random: Random, items: Sequence[Item]) -> list[Item]:
    return random.sample(items, len(items))


class Epochs:
    def __init__(self, random: Random, setting: Setting, ranks: int, window: int,
                 numbers: Iterator[int]):
        self.random, self.setting, self.window, self.numbers = random, setting, window, numbers
        self.everyone = tuple(Caller(rank) for rank in range(ranks))

    def draw(self, phases: int) -> list[Step]:
        steps: list[Step] = []
        last = self.fences
        for _ in range(phases):
            phase = self.random.choice([self.fences, self.exposures, self.locks, self.locks,
                                        self.lock_all, self.lock_all])
            if last != self.fences:  # A window may not be locked and exposed at once.
                steps.append(Collective(self.everyone, "Barrier"))
            steps += phase()
            last = phase
        return steps

    def fences(self) -> list[Step]:
        inner = [Fence(self.everyone, self.window, True, bundle=next(self.numbers))
                 for _ in range(self.random.randint(1, 3))]
        return [Fence(self.everyone, self.window, True), *inner,
                Fence(self.everyone, self.window, False)]

    def exposures(self) -> list[Step]:
        return [step for _ in range(self.random.randint(2, 3)) for step in self.exposure()]

    def exposure(self) -> list[Step]:
        random, ranks = self.random, range(len(self.everyone))
        pairs = random.sample([(origin, target) for origin in ranks for target in ranks],
                              random.randint(1, len(ranks) + 1))
        origins_of = {target: tuple(o for o, t in pairs if t == target) for _, target in pairs}
        targets_of = {origin: tuple(t for o, t in pairs if o == origin) for origin, _ in pairs}
        steps: list[Step] = [Post((Caller(rank),), self.window, group)
                             for rank, group in origins_of.items()]
        started: set[int] = set()
        for rank in shuffled(random, [*targets_of] * 2):
            steps.append(Complete((Caller(rank),), self.window) if rank in started
                         else Start((Caller(rank),), self.window, targets_of[rank]))
            started.add(rank)
        return steps + [Wait((Caller(rank),), self.window, random.random() < 0.3)
                        for rank in shuffled(random, [*origins_of])]

    def lock_all(self) -> list[Step]:
        nocheck = not self.setting.uses_pt2pt and self.random.random() < 0.3
        return [*(Lock((each,), self.window, None, nocheck=nocheck) for each in self.everyone),
                *(Unlock((each,), self.window, None)
                  for each in shuffled(self.random, self.everyone))]

    def locks(self) -> list[Step]:
        random = self.random
        steps: list[Step] = []
        held: list[Lock] = []
        common = random.choice(self.everyone).rank

        def release(lock: Lock) -> None:
            held.remove(lock)
            steps.append(Unlock(lock.callers, self.window, lock.target))

        for _ in range(random.randint(3, 6)):
            target = random.choice([None, common, common, common, common,
                                    random.choice(self.everyone).rank])
            new = Lock((random.choice(self.everyone),), self.window, target,
                       target is not None and random.random() < 0.6)
            for old in held[:]:
                nests = not self.setting.uses_pt2pt and old.target != target and None not in (
                    old.target, target)
                if old.excludes(new) or old.caller == new.caller and not nests or (
                        random.random() < 0.3):
                    release(old)
            held.append(new)
            steps.append(new)
        for lock in shuffled(random, held):
            release(lock)
        return steps
