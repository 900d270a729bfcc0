"""Finds a program's races by trying every pair of accesses."""
from dataclasses import dataclass
from itertools import combinations

from .order import Event, Order, arrived, called, returned
from .program import (ELEMENT_BYTES, Caller, Collective, Message, Operation, Receive, Send, Span,
                      Step, Touch)


@dataclass
class Access:
    step: Operation | Touch | Message
    role: str  # remote, origin, compare, result, touch or message
    rank: int  # whose memory it is
    span: Span
    writes: bool
    start: Event
    ends: list[Event]

    def __post_init__(self) -> None:
        self.bytes = self.span.bytes


@dataclass
class Race:
    first: Access
    second: Access
    rules: set[str]  # any of which describes it

    @property
    def bytes(self) -> int:
        return self.first.bytes & self.second.bytes

    @property
    def memory(self) -> tuple[int, int]:
        return self.first.rank, self.first.span.area


def message_access(step: Send | Receive | Collective, caller: Caller, span: Span, writes: bool,
                   order: Order) -> Access:
    """A blocking call has sent before anyone learns of it, and receives once it has learnt."""
    instant = returned(step, caller) if writes else called(step, caller)
    start, ends = (instant, [instant]) if step.request is None else (
        called(step, caller),
        [order.end_of(step, caller), *map(returned, order.may_also_finish(step))])
    return Access(step, "message", caller.rank, span, writes, start, ends)


def accesses_of(step: Step, order: Order) -> list[Access]:
    rank = step.caller.rank
    if (isinstance(step, Send) or isinstance(step, Receive) and step.consumes) and step.span:
        return [message_access(step, step.caller, step.span, isinstance(step, Receive), order)]
    if isinstance(step, Collective) and step.span:
        return [message_access(step, caller, step.buffer(bool(side), blocks), bool(side), order)
                for place, caller in enumerate(step.callers)
                for side, blocks in enumerate(step.blocks(place)) if blocks]
    if isinstance(step, Touch) and step.span:
        return [Access(step, "touch", rank, step.span, step.writes, called(step), [returned(step)])]
    if isinstance(step, Operation) and step.remote:
        return [Access(step, "remote", step.target, step.remote, step.writes, arrived(step),
                       order.remote_ends[step]),
                *(Access(step, role, rank, span, role == "result", called(step),
                         order.local_ends[step]) for role, span in step.buffers.items())]
    return []


def rules_between_operations(one: Access, other: Access, order: Order) -> set[str]:
    first, second = one.step, other.step
    assert isinstance(first, Operation) and isinstance(second, Operation)
    if order.overwrites_flag(first, second) or order.overwrites_flag(second, first):
        return set()
    if first.window != second.window:
        return {"race-overlapping-windows"}
    if not (first.is_atomic and second.is_atomic):
        return {"race-rma"}
    rules: set[str] = set()
    if one.span.element != other.span.element or (
            one.span.offset - other.span.offset) % ELEMENT_BYTES[one.span.element]:
        rules.add("race-acc-type")
    if first.caller.rank == second.caller.rank:
        return set() if order.applies_in_order(first, second) else rules
    if len({first.op, second.op} - {"", "MPI_NO_OP"}) == 2:
        rules.add("info-accumulate-ops")
    return rules


def rules_broken(one: Access, other: Access, order: Order) -> set[str]:
    """By two accesses, were they in no order."""
    if (one.rank, one.span.area) != (other.rank, other.span.area) or not (
            one.bytes & other.bytes and (one.writes or other.writes)):
        return set()
    if one.role == other.role == "remote":
        return rules_between_operations(one, other, order)
    if "remote" in (one.role, other.role):
        remote, local = (one, other) if one.role == "remote" else (other, one)
        assert isinstance(remote.step, Operation)
        return set() if order.excuses(remote.step, local.step, local.writes) else {"race-local"}
    if "message" in (one.role, other.role):
        buffer = other if one.role == "message" else one
        if buffer.role in ("message", "touch") or order.hides_from_messages(buffer.step):
            return set()
        return {"result-buffer-accessed" if buffer.writes else "origin-buffer-modified"}
    if order.hides(one.step, other.step):
        return set()
    # The rule is named after the buffer that was in use first.
    return {"result-buffer-accessed" if first.role == "result" else "origin-buffer-modified"
            for first, second in ((one, other), (other, one))
            if first.role != "touch" and not order.leads(returned(second.step), first.start)}


def is_before(one: Access, other: Access, order: Order) -> bool:
    if one.role == other.role == "remote":
        assert isinstance(one.step, Operation) and isinstance(other.step, Operation)
        if order.separates(one.step, other.step):
            return False
    return any(order.leads(end, other.start) for end in one.ends)


def race_between(one: Access, other: Access, order: Order) -> Race | None:
    rules = rules_broken(one, other, order)
    if rules and not is_before(one, other, order) and not is_before(other, one, order):
        return Race(one, other, rules)
    return None


def races_in(order: Order) -> list[Race]:
    accesses = [access for step in order.steps for access in accesses_of(step, order)]
    return [race for one, other in combinations(accesses, 2)
            if (race := race_between(one, other, order))]
