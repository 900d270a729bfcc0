"""The most order that docs/races.md lets rmaguard assume. What races even so must be reported."""
from .order import Order, called, returned
from .program import (ELEMENT_BYTES, OWN, Caller, Exchange, Finish, Flush, Join, Lock, Message,
                      Operation, Poll, Program, Receive, Send, Span, Spawn, Start, Step, Touch,
                      Unlock)

FLAG_BYTES = 16


def is_small(operation: Operation) -> bool:
    assert operation.remote
    return operation.remote.elements * ELEMENT_BYTES[operation.remote.element] <= FLAG_BYTES


def has_small_runs(span: Span) -> bool:
    return span.elements * ELEMENT_BYTES[span.element] <= FLAG_BYTES or span.shape != "PLAIN"


def may_read_flags(step: Step) -> bool:
    """By a load of window memory, by a buffer there that MPI reads, or for another thread."""
    if isinstance(step, Touch) and step.span:
        return not step.writes and step.span.area != OWN
    if isinstance(step, Operation):
        return any(role != "result" and span.area != OWN and has_small_runs(span)
                   for role, span in step.buffers.items())
    if isinstance(step, Message) and step.span:
        return step.span.area != OWN and (step.elements == 1 or has_small_runs(step.span))
    return isinstance(step, (Poll, Spawn))


class AssumedOrder(Order):
    def __init__(self, program: Program, sure: Order):
        self.sure = sure
        super().__init__(program)
        self.add_eager_epochs()
        self.add_synchronous_sends()
        for operation in self.all(Operation):
            if operation.writes and self.may_signal(operation):
                self.add_possible_flag(operation)
        for unlock in self.all(Unlock):
            self.add_possible_store(unlock)
        self.close()

    def may_follow(self, step: Step, other: Step, caller: Caller | None = None,
                   other_caller: Caller | None = None) -> bool:
        """Whether in some run `step` is not yet over when `other` begins."""
        if self.program.lockstep:
            return self.position[step] > self.position[other]
        return not self.sure.leads(returned(step, caller), called(other, other_caller))

    def may_end_after(self, operation: Operation, other: Step) -> bool:
        return self.program.lockstep and self.position[operation] > self.position[other] or not any(
            self.sure.leads(end, called(other)) for end in self.sure.remote_ends[operation])

    def completes(self, step: Step, operation: Operation) -> bool:
        return self.may_follow(step, operation)

    def add_completion(self, operation: Operation, step: Step, remotely: bool) -> None:
        """The operation's own thread is taken to know of another's flush, and to be before it."""
        super().add_completion(operation, step, remotely)
        for each in self.steps if step.caller != operation.caller else []:
            if operation.caller in each.callers and self.may_follow(step, each):
                self.chain(called(each, operation.caller), returned(step))
                if isinstance(each, (Flush, Unlock, Finish, Touch)):
                    self.chain(returned(each, operation.caller), returned(step))
        for each in self.steps if step.caller != operation.caller else []:
            if operation.caller in each.callers and self.may_follow(each, step, operation.caller):
                end = called(each, operation.caller)
            elif isinstance(each, Join) and each.child == operation.caller and (
                    self.may_follow(each, step)):
                end = returned(each)
            else:
                continue
            self.local_ends[operation].append(end)
            self.remote_ends[operation] += [end] * (remotely or operation.fetches)

    def excuses(self, operation: Operation, local: Step, writes: bool) -> bool:
        """A buffer may hold a flag that was seen, and an atomic read may poll for a store."""
        if isinstance(local, Touch) and operation.writes and self.follows_fetch(local, operation):
            return isinstance(self.epoch_of(operation), Lock)
        is_flag = operation.op == "MPI_NO_OP" if isinstance(local, Touch) else not writes
        return is_flag and is_small(operation) and isinstance(self.epoch_of(operation), Lock)

    def follows_fetch(self, touch: Touch, update: Operation) -> bool:
        """Whether its rank may have fetched some of the bytes that the two share, as a flag."""
        assert touch.span and update.remote
        return any(each.fetches and each.caller.rank == each.target == touch.caller.rank
                   and each.remote and each.remote.area == touch.span.area
                   and each.remote.bytes & touch.span.bytes & update.remote.bytes
                   and self.may_signal(each) and self.may_follow(touch, each)
                   for each in self.all(Operation))

    def overwrites_flag(self, operation: Operation, flag: Operation) -> bool:
        """A rank that has fetched a flag's bytes may have seen any write of them."""
        assert operation.remote and flag.remote
        common = operation.remote.bytes & flag.remote.bytes
        return operation.caller.rank != flag.caller.rank and flag.writes and all(
            is_small(each) and self.may_signal(each) for each in (operation, flag)) and any(
                each.fetches and is_small(each) and self.may_signal(each)
                and (each.caller.rank, each.window, each.target) == (
                    operation.caller.rank, operation.window, operation.target)
                and each.remote and each.remote.bytes & common
                and each is not operation and self.may_follow(operation, each)
                for each in self.all(Operation))

    def hides(self, one: Step, other: Step) -> bool:
        """Two threads' accesses have to overlap in the run."""
        first, second = sorted((one, other), key=self.position.__getitem__)
        return one.caller != other.caller and not (
            self.program.lockstep and isinstance(first, Operation)
            and all(self.position[each] > self.position[second] for each in self.completers[first]))

    def may_also_finish(self, step: Step) -> list[Finish]:
        """Sends that share a handle end together."""
        return [each for each in self.all(Finish) if isinstance(step, Send)
                and each.caller.rank == step.caller.rank and self.may_follow(each, step)]

    def hides_from_messages(self, operation: Step) -> bool:
        """Only a rank's first thread sends and receives."""
        assert isinstance(operation, Operation)
        return operation.caller.thread > 0 or any(
            each.caller != operation.caller for each in self.completers[operation])

    def applies_in_order(self, one: Operation, other: Operation) -> bool:
        return not self.program.windows[one.window].relaxed

    def separates(self, one: Operation, other: Operation) -> bool:
        """Two origins in one exposure epoch, unless the first has its result."""
        return one.caller.rank != other.caller.rank and not one.fetches and all(
            isinstance(self.epoch_of(each), Start) for each in (one, other)) and (
                self.exposure(one, one.target) == self.exposure(other, other.target))

    def add_eager_epochs(self) -> None:
        """The standard lets these calls wait, and the documents do not tell call from return."""
        for first, second in self.handovers():
            self.chain(returned(self.unlocking(first)), returned(second))
        for operation in self.all(Operation):
            if isinstance(start := self.epoch_of(operation), Start):
                self.chain(called(self.exposure(operation, operation.target)[0]), called(operation))
                for target in start.group:
                    _, wait = self.exposure(start, target)
                    self.chain(returned(self.closing(start)), returned(wait))
                self.add_completion(operation, self.closing(start), remotely=True)

    def add_synchronous_sends(self) -> None:
        """Each ends after the start of every receive that its target has begun by then."""
        ends: list[tuple[Step, int]] = [(each, each.callers[1].rank) for each in self.all(Exchange)
                                        if each.call == "Ssend"]
        ends += [(finish, send.peer) for send in self.all(Send) if send.call == "Issend"
                 for finish in self.later(send, Finish) if finish.request == send.request]
        for end, peer in ends:
            for each in self.steps:
                if (isinstance(each, (Receive, Exchange)) and Caller(peer) in each.callers
                        and self.may_follow(end, each, end.caller, Caller(peer))):
                    self.chain(called(each, Caller(peer)), returned(end))

    def readers(self, step: Operation | Unlock, target: int) -> list[Operation]:
        return [each for each in self.all(Operation)
                if each is not step and each.fetches and each.target == target
                and self.may_signal(each) and self.may_end_after(each, step)]

    def may_signal(self, operation: Operation) -> bool:
        """All accumulates here are of integers."""
        return (is_small(operation) or operation.is_atomic) and (
            isinstance(self.epoch_of(operation), Lock))

    def add_possible_flag(self, writer: Operation) -> None:
        assert writer.remote
        is_read = not self.program.sees_loads or any(
            may_read_flags(step) for step in self.steps
            if writer.target in (caller.rank for caller in step.callers))
        for step in self.steps if is_read else []:
            for caller in step.callers:
                if caller.rank == writer.target and step is not writer and (
                        self.may_follow(step, writer, caller)):
                    self.chain(called(writer), called(step, caller))
        for reader in self.readers(writer, writer.target):
            assert reader.remote
            for end in self.remote_ends[reader]:
                if writer.is_atomic or self.program.sees_loads or (
                        reader.is_atomic and not is_small(reader)):
                    self.chain(called(writer), end)
                if is_small(writer) and reader.remote.bytes & writer.remote.bytes:
                    self.remote_ends[writer].append(end)  # The reader may overwrite it.

    def add_possible_store(self, unlock: Unlock) -> None:
        if unlock.target in (None, unlock.caller.rank):
            for reader in self.readers(unlock, unlock.caller.rank):
                for end in self.remote_ends[reader]:
                    self.chain(returned(unlock), end)
