"""Draws a valid program whose operations, loads and stores have no addresses yet."""
import itertools
from random import Random

from .epochs import Epochs
from .messages import Messages, finish
from .program import (Caller, Complete, EpochCall, Fence, Flush, Join, Lock, Mutex, Operation,
                      Poll, Program, Setting, Spawn, Start, Step, Touch, Unlock, Window)

CALLS = ["Put"] * 5 + ["Get"] * 4 + ["Accumulate"] * 2 + [
    "Get_accumulate", "Fetch_and_op", "Compare_and_swap"]
MOST_FLAGS = 8
MOST_THREADS = 3


def draw_windows(random: Random, setting: Setting) -> list[Window]:
    def draw(area: int) -> Window:
        flavour = random.choice(["ALLOCATE", "CREATE", "SHARED", "DYNAMIC"])
        return Window(flavour, area, 0, 1 if flavour == "DYNAMIC" else random.choice([1, 4]),
                      random.random() < 0.3)

    first = draw(0)
    # MPICH 4.0 gives a window that lies within another the base of that one.
    inner = Window("CREATE", 0, 0 if setting.family == "mpich" else 16, 4)
    return random.choice([[first]] * 4 + [[first, draw(1)], [first, inner]])


class Skeleton:
    def __init__(self, random: Random, setting: Setting, seed: int):
        self.random, self.setting = random, setting
        size = random.choice([setting.ranks, random.randint(2, setting.ranks)])
        members = tuple(sorted(random.sample(range(setting.ranks), size),
                               reverse=random.random() < 0.25))
        self.program = Program(seed, members, draw_windows(random, setting),
                               random.choice(["STACK", "HEAP", "STATIC"]), random.random() < 0.5,
                               setting.touches, random.random() < 0.2, [])
        self.ranks = range(size)
        self.numbers = itertools.count()
        self.messages = Messages(
            random, self.numbers, size,
            lambda one, other: setting.host_of(members[one]) == setting.host_of(members[other]),
            setting.has_wildcards)
        self.unfinished: list[list[Step]] = []  # sequences that have begun
        self.access: dict[tuple[int, int, int], EpochCall] = {}  # by origin, window and target
        self.children: list[Caller] = []
        self.spawned = self.flags = 0
        self.focus = Caller(0)  # Staying with one caller, or its receiver, makes chains of order.

    def draw(self) -> Program:
        random, windows = self.random, range(len(self.program.windows))
        phases = random.choice([1, 1, 2]) if len(windows) == 1 else 1
        scripts = [Epochs(random, self.setting, len(self.ranks), window, self.numbers).draw(phases)
                   for window in windows]
        moves = [self.operate] * 6 + [self.flush, self.tell, self.tell, self.hand_over_flag]
        moves += [self.touch] * 5 * self.setting.touches
        moves += [self.spawn, self.join, self.pass_mutex, self.pass_mutex] * self.setting.threads
        while any(scripts):
            script = random.choice([each for each in scripts if each])
            self.add(script.pop(0))
            for _ in range(self.moves_before(script)):
                if random.random() < 0.3:
                    self.focus = random.choice([*map(Caller, self.ranks), *self.children * 2])
                random.choice(moves)()
                while self.unfinished and random.random() < 0.7:
                    self.go_on(random.choice(self.unfinished))
        self.join_children(self.ranks)
        while self.unfinished:
            self.go_on(self.unfinished[0])
        return self.program

    def moves_before(self, script: list[Step]) -> int:
        """Most belong where epochs are open."""
        last = self.program.steps[-1]
        if isinstance(last, Lock) and isinstance(script[0], Unlock) and all(
                (rank, last.window, target) in self.access
                for rank in self.ranks for target in self.ranks):
            return self.random.randint(10, 24)
        if isinstance(last, (Lock, Start, Fence)):
            return self.random.randint(1, 5 if self.access else 1)
        return self.random.randint(0, 2)

    def add(self, step: Step) -> None:
        if isinstance(step, EpochCall):
            self.join_children([each.rank for each in step.callers])
            self.follow(step)
        self.program.steps.append(step)

    def follow(self, call: EpochCall) -> None:
        targets = list(call.group if isinstance(call, Start) else self.ranks)
        if isinstance(call, (Lock, Unlock)) and call.target is not None:
            targets = [call.target]
        for origin, target in itertools.product(call.callers, targets):
            if isinstance(call, (Lock, Start)) or isinstance(call, Fence) and call.opens:
                self.access[origin.rank, call.window, target] = call
                self.focus = origin
            elif isinstance(call, (Unlock, Complete, Fence)):
                self.access.pop((origin.rank, call.window, target), None)

    def begin(self, sequence: list[Step]) -> None:
        self.unfinished.append(sequence)
        self.go_on(sequence)

    def go_on(self, sequence: list[Step]) -> None:
        self.add(sequence.pop(0))
        if not sequence:
            self.unfinished.remove(sequence)

    def reachable(self, rank: int, passive: bool = False) -> list[tuple[int, int]]:
        return [(window, target) for (origin, window, target), call in self.access.items()
                if origin == rank and (not passive or isinstance(call, Lock))]

    def may_call_mpi(self) -> bool:
        return not (self.focus.thread and self.setting.uses_pt2pt)

    def operate(self) -> None:
        random, caller = self.random, self.focus
        if not (choices := self.reachable(caller.rank)) or not self.may_call_mpi():
            return
        window, target = min(random.choices(choices, k=2))  # so that targets meet
        call = random.choice(CALLS)
        operation = Operation((caller,), call, window, target)
        if operation.is_atomic and call != "Compare_and_swap":
            operation.op = random.choice(["MPI_SUM"] * 3 + ["MPI_BOR", "MPI_REPLACE"]
                                         + ["MPI_NO_OP"] * 2 * operation.fetches)
        self.add(operation)
        if not isinstance(self.access[caller.rank, window, target], Lock):
            return
        if call not in ("Fetch_and_op", "Compare_and_swap") and random.random() < 0.3:
            operation.request = next(self.numbers)
            ending = finish(random, caller, operation.request)
            if caller.thread:
                self.add(ending)
            else:
                self.unfinished.append([ending])
        elif random.random() < 0.5:
            self.flush_of(window, target)

    def flush(self) -> None:
        if (choices := self.reachable(self.focus.rank, passive=True)) and self.may_call_mpi():
            self.flush_of(*self.random.choice(choices))

    def flush_of(self, window: int, target: int) -> None:
        local = self.random.random() < 0.25
        of_all = self.random.random() < 0.3 or local and self.setting.uses_pt2pt
        self.add(Flush((self.focus,), window, None if of_all else target, local,
                       bundle=next(self.numbers)))

    def other_rank(self) -> int:
        return self.random.choice([rank for rank in self.ranks if rank != self.focus.rank])

    def tell(self) -> None:
        receiver = self.other_rank()
        self.begin(self.messages.draw(self.focus.rank, receiver))
        self.focus = Caller(receiver)

    def hand_over_flag(self) -> None:
        writer, reader = Caller(self.focus.rank), Caller(self.other_rank())
        places = [each for each in self.reachable(writer.rank, passive=True)
                  if each in self.reachable(reader.rank, passive=True)]
        if not places or self.flags == MOST_FLAGS:
            return
        (window, target), bundle = self.random.choice(places), next(self.numbers)
        setting = self.random.choice([("Accumulate", "MPI_REPLACE"), ("Fetch_and_op", "MPI_SUM"),
                                      ("Compare_and_swap", "")])
        fetching = self.random.choice(["Fetch_and_op", "Get_accumulate"]), "MPI_NO_OP"
        area = self.program.windows[window].area
        polls = self.setting.touches and target == reader.rank and self.random.random() < 0.7 and (
            self.program.windows[area].flavour != "SHARED")  # There, a poll is after everything.
        for caller, (call, op) in [(writer, setting), (reader, fetching)][:2 - polls]:
            self.add(Operation((caller,), call, window, target, op, flag=self.flags, bundle=bundle))
            self.add(Flush((caller,), window, target, False, bundle=bundle))
        if polls:
            self.add(Poll((reader,), window, self.flags, bundle=bundle))
        self.flags += 1
        self.focus = reader

    def touch(self) -> None:
        self.add(Touch((self.focus,), self.random.random() < 0.5))

    def spawn(self) -> None:
        if self.spawned < MOST_THREADS:
            self.spawned += 1
            self.focus = Caller(self.focus.rank, self.spawned)
            self.children.append(self.focus)
            self.add(Spawn((Caller(self.focus.rank),), self.focus))

    def join(self) -> None:
        if self.random.random() < 0.5:
            self.join_children([self.focus.rank])

    def join_children(self, ranks: range | list[int]) -> None:
        """No thread outlives an epoch, or its operations might fall outside it."""
        for child in [each for each in self.children if each.rank in ranks]:
            self.children.remove(child)
            self.add(Join((Caller(child.rank),), child))
            if self.focus == child:
                self.focus = Caller(child.rank)

    def pass_mutex(self) -> None:
        others = [each for each in [Caller(self.focus.rank), *self.children]
                  if each.rank == self.focus.rank and each != self.focus]
        if not others:
            return
        number = self.random.randrange(2)
        for self.focus in self.focus, self.random.choice(others):
            bundle = next(self.numbers)
            self.add(Mutex((self.focus,), number, True, bundle=bundle))
            self.random.choice([self.operate, self.touch if self.setting.touches else self.flush])()
            self.add(Mutex((self.focus,), number, False, bundle=bundle))
