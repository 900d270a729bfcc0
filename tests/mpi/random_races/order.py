"""The order that a program's synchronisation guarantees, by the standard and docs/races.md."""
from collections import defaultdict
from typing import Hashable, Iterator, TypeVar

from .graph import Graph
from .program import (Caller, Collective, Complete, Exchange, Fence, Finish, Flush, Join, Lock,
                      Mutex, Operation, Poll, Post, Program, Receive, Send, Spawn, Start, Step,
                      Unlock, Wait)

Kind = TypeVar("Kind", bound=Step)
Event = Hashable


def called(step: Step, caller: Caller | None = None) -> Event:
    return "called", step, caller or step.caller


def returned(step: Step, caller: Caller | None = None) -> Event:
    return "returned", step, caller or step.caller


def arrived(operation: Operation) -> Event:
    """The earliest that it can touch its target."""
    return "arrived", operation


def flows(collective: Collective, source: int, sink: int) -> bool:
    if collective.call in ("Bcast", "Scatter"):
        return source == collective.root
    if collective.call in ("Reduce", "Gather"):
        return sink == collective.root
    if collective.call in ("Scan", "Exscan"):
        return source < sink
    if collective.call == "Neighbor_allgather":  # on a ring that goes one way
        return sink == (source + 1) % len(collective.callers)
    return True


class Order(Graph):
    def __init__(self, program: Program):
        super().__init__()
        self.program, self.steps = program, program.steps
        self.position = {step: index for index, step in enumerate(self.steps)}
        # The events by which an operation is done with its buffers, and with its target.
        self.local_ends: dict[Operation, list[Event]] = defaultdict(list)
        self.remote_ends: dict[Operation, list[Event]] = defaultdict(list)
        self.completers: dict[Operation, list[Step]] = defaultdict(list)
        self.add_threads()
        self.add_messages()
        self.add_collectives()
        self.add_exposures()
        self.close()
        for operation in self.all(Operation):
            self.add_completions(operation)
        self.add_locks()
        self.add_flags()
        self.close()

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [step for step in self.steps if isinstance(step, kind)]

    def later(self, step: Step, kind: type[Kind]) -> Iterator[Kind]:
        return (each for each in self.steps[self.position[step] + 1:] if isinstance(each, kind))

    def earlier(self, step: Step, kind: type[Kind]) -> Iterator[Kind]:
        return (each for each in self.steps[:self.position[step]][::-1] if isinstance(each, kind))

    def end_of(self, step: Send | Receive | Collective, caller: Caller) -> Event:
        return returned(step if step.request is None else next(
            each for each in self.later(step, Finish)
            if each.request == step.request and each.caller == caller), caller)

    def add_threads(self) -> None:
        last: dict[Caller, Event] = {}
        released: dict[tuple[int, int], Event] = {}
        for step in self.steps:
            for caller in step.callers:
                self.chain(last.get(caller, "start"), called(step, caller), returned(step, caller))
                last[caller] = returned(step, caller)
            if isinstance(step, Spawn):
                last[step.child] = called(step)
            elif isinstance(step, Join):
                self.chain(last[step.child], returned(step))
            elif isinstance(step, Mutex) and step.takes:
                self.chain(released.get((step.caller.rank, step.number), "start"), returned(step))
            elif isinstance(step, Mutex):
                released[step.caller.rank, step.number] = called(step)

    def add_messages(self) -> None:
        unreceived = self.all(Send)
        for receive in self.all(Receive):
            send = next(each for each in unreceived if each.tag == receive.tag)
            self.chain(called(send), self.end_of(receive, receive.caller))
            if receive.consumes:
                unreceived.remove(send)
                if send.call == "Issend":
                    self.chain(called(receive), self.end_of(send, send.caller))
        for exchange in self.all(Exchange):
            sender, receiver = exchange.callers
            self.chain(called(exchange, sender), returned(exchange, receiver))
            if exchange.call != "Send":
                self.chain(called(exchange, receiver), returned(exchange, sender))

    def add_collectives(self) -> None:
        for step in self.all(Collective):
            for source, one in enumerate(step.callers):
                for sink, other in enumerate(step.callers):
                    if flows(step, source, sink):
                        self.chain(called(step, one), self.end_of(step, other))
        for fence in self.all(Fence):
            for caller in fence.callers:
                self.chain(called(fence, caller), fence, returned(fence, caller))

    def exposure(self, step: Start | Operation, target: int) -> tuple[Post, Wait]:
        return (next(each for each in self.earlier(step, Post)
                     if (each.window, each.caller.rank) == (step.window, target)),
                next(each for each in self.later(step, Wait)
                     if (each.window, each.caller.rank) == (step.window, target)))

    def closing(self, start: Start) -> Complete:
        return next(each for each in self.later(start, Complete)
                    if (each.window, each.caller) == (start.window, start.caller))

    def add_exposures(self) -> None:
        for start in self.all(Start):
            for target in start.group:
                post, wait = self.exposure(start, target)
                if any(each.target == target and self.epoch_of(each) is start
                       for each in self.later(start, Operation)):
                    self.chain(called(post), returned(self.closing(start)))
                self.chain(called(self.closing(start)), returned(wait))

    def epoch_of(self, operation: Operation) -> Lock | Start | Fence:
        return next(each for each in self.earlier(operation, Step)
                    if isinstance(each, (Lock, Start, Fence)) and each.window == operation.window
                    and Caller(operation.caller.rank) in each.callers
                    and (not isinstance(each, Lock) or each.target in (None, operation.target)))

    def unlocking(self, lock: Lock) -> Unlock:
        return next(each for each in self.later(lock, Unlock) if (
            each.window, each.caller, each.target) == (lock.window, lock.caller, lock.target))

    def excuses(self, operation: Operation, local: Step, writes: bool) -> bool:
        """Whether a rank's access to its own window may meet the operation in any order."""
        return False

    def overwrites_flag(self, operation: Operation, flag: Operation) -> bool:
        """Whether the two may meet at their target in any order."""
        return False

    def hides(self, one: Step, other: Step) -> bool:
        """Whether their conflict in a buffer may go unseen."""
        return False

    def may_also_finish(self, step: Step) -> list[Finish]:
        """The calls for other requests that may be taken to complete this step's."""
        return []

    def hides_from_messages(self, operation: Step) -> bool:
        return False

    def applies_in_order(self, one: Operation, other: Operation) -> bool:
        """For two accumulates of one rank."""
        return not self.program.windows[one.window].relaxed and (
            self.leads(returned(one), called(other)) or self.leads(returned(other), called(one)))

    def separates(self, one: Operation, other: Operation) -> bool:
        """Whether `one` may reach its target after `other`, whatever leads from the first."""
        return False

    def completes(self, step: Step, operation: Operation) -> bool:
        """A flush completes another thread's operation only if that is known to be earlier."""
        return self.leads(returned(operation), called(step))

    def add_completion(self, operation: Operation, step: Step, remotely: bool) -> None:
        local, remote = ("local", operation, step), ("remote", operation, step)
        self.chain(called(step), local, returned(step))
        self.local_ends[operation].append(local)
        self.completers[operation].append(step)
        if operation.fetches:  # Its result has come from the target.
            self.chain(remote, local)
        if remotely or operation.fetches:
            self.chain(called(step), remote, returned(step))
            self.chain(arrived(operation), remote)
            self.remote_ends[operation].append(remote)

    def add_completions(self, operation: Operation) -> None:
        self.chain(called(operation), arrived(operation))
        epoch = self.epoch_of(operation)
        if isinstance(epoch, Fence):
            fence = next(each for each in self.later(operation, Fence)
                         if each.window == operation.window)
            self.local_ends[operation] = self.remote_ends[operation] = [fence]
        elif isinstance(epoch, Start):
            post, wait = self.exposure(operation, operation.target)
            self.chain(called(post), arrived(operation), returned(wait))
            self.add_completion(operation, self.closing(epoch), remotely=False)
            self.remote_ends[operation].append(returned(wait))
        else:
            unlock = self.unlocking(epoch)
            self.add_completion(operation, unlock, remotely=True)
            for step in self.steps[self.position[epoch]:self.position[unlock]]:
                if isinstance(step, Finish) and step.request == operation.request:
                    self.add_completion(operation, step, remotely=False)
                elif (isinstance(step, Flush) and step.window == operation.window
                      and step.caller.rank == operation.caller.rank
                      and step.target in (None, operation.target)
                      and self.completes(step, operation)):
                    self.add_completion(operation, step, remotely=not step.local)

    def handovers(self) -> Iterator[tuple[Lock, Lock]]:
        """The harness makes a run take conflicting locks in the order of their steps."""
        return ((first, second) for first in self.all(Lock) for second in self.later(first, Lock)
                if first.excludes(second))

    def add_locks(self) -> None:
        epochs = {operation: self.epoch_of(operation) for operation in self.all(Operation)}
        for first, second in self.handovers():
            target = second.target if first.target is None else first.target
            if target != first.caller.rank and not any(
                    epoch is first and each.target == target for each, epoch in epochs.items()):
                continue  # A library need never take a lock that no operation uses.
            unlock, passed = self.unlocking(first), ("passed", first, second)
            self.chain(called(unlock), passed)
            if target == second.caller.rank:  # Any other lock may return before it is held.
                self.chain(passed, returned(second))
            for operation, epoch in epochs.items():
                if operation.target == target and epoch is first:
                    self.chain(("remote", operation, unlock), passed)
                    self.chain(("local", operation, unlock), passed)
                elif operation.target == target and epoch is second:
                    self.chain(passed, arrived(operation))

    def add_flags(self) -> None:
        for writer in self.all(Operation):
            for reader in self.later(writer, Operation):
                if writer.flag is not None and writer.flag == reader.flag:
                    for end in self.remote_ends[reader]:
                        self.chain(called(writer), end)
            for poll in self.later(writer, Poll):
                if writer.flag == poll.flag:
                    self.chain(called(writer), returned(poll))
