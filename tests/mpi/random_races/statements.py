"""The C statement for each kind of step."""
from typing import Callable

from .program import (DATA_BYTES, Caller, Collective, Complete, Exchange, Fence, Finish, Flush,
                      Join, Lock, Mutex, Operation, Poll, Post, Program, Receive, Send, Span, Spawn,
                      Start, Step, Touch, Unlock, Wait)

IGNORE = "MPI_STATUS_IGNORE"
WAIT_ARGUMENTS = {
    "Wait": f"&R, {IGNORE}", "Waitall": "1, &R, &status", "Waitany": f"1, &R, &which, {IGNORE}",
    "Waitsome": "1, &R, &done, &which, &status"}
BLOCKS, SUMS = "OUT, #, MPI_INT, IN, #, MPI_INT, ", "OUT, IN, #, MPI_INT, MPI_SUM, "
COLLECTIVE_ARGUMENTS = {
    "Barrier": "", "Allreduce": SUMS, "Allgather": BLOCKS, "Alltoall": BLOCKS,
    "Reduce_scatter_block": SUMS, "Bcast": "IN, #, MPI_INT, ROOT, ", "Scatter": BLOCKS + "ROOT, ",
    "Reduce": SUMS + "ROOT, ", "Gather": BLOCKS + "ROOT, ", "Scan": SUMS, "Exscan": SUMS,
    "Neighbor_allgather": BLOCKS}
LOCALS = "int done, which; long value[16]; MPI_Status status; MPI_Message message; MPI_Comm copy;"
Arguments = list[tuple[str, str]]  # type and value


def number_of(caller: Caller) -> int:
    return 10 * caller.thread + caller.rank


def address(span: Span) -> str:
    return f"area[{span.area}] + {span.offset}"


def typed(span: Span) -> Arguments:
    return [("int", str(span.count)), ("MPI_Datatype", span.element if span.shape == "PLAIN"
                                       else f"shaped({span.shape}, {span.element})")]


def operation_call(step: Operation, program: Program) -> tuple[str, Arguments]:
    assert step.remote
    window = program.windows[step.window]
    displacement = (step.remote.offset - window.offset) // window.unit
    target = [("int", str(step.target)),
              ("MPI_Aint", f"base[{step.window}][{step.target}] + {displacement}")]
    buffers: list[Span | None] = [None] * (step.op == "MPI_NO_OP")
    buffers += step.buffers.values()
    single = step.call in ("Fetch_and_op", "Compare_and_swap")
    arguments = []
    for span in buffers:
        arguments += [("void *", address(span) if span else "NULL")]
        arguments += [] if single else typed(span or step.remote)
    arguments += typed(step.remote)[1:] + target if single else target + typed(step.remote)
    arguments += [("MPI_Op", step.op)] * bool(step.op) + [("MPI_Win", f"win[{step.window}]")]
    if step.request is None:
        return f"MPI_{step.call}", arguments
    return f"MPI_R{step.call.lower()}", [*arguments, ("MPI_Request *", f"&request[{step.request}]")]


def touch(step: Touch) -> str:
    assert step.span
    where, size = address(step.span), step.span.elements
    if size > 1:  # The size is hidden from the compiler, which would put its own code in line.
        return f"done = {size}; " + (f"memset({where}, 1, done);" if step.writes
                                     else f"memcpy(value, {where}, done);")
    kind = {"MPI_BYTE": "char", "MPI_INT": "int", "MPI_LONG": "long"}[step.span.element]
    return f"*({kind} *)({where}) = 1;" if step.writes else f"value[0] = *({kind} *)({where});"


def data_of(step: Send | Receive, spare: str) -> str:
    if not step.span:
        return f"{spare}, {step.elements}, MPI_INT"
    return ", ".join([address(step.span), *(value for _, value in typed(step.span))])


def finish(step: Finish) -> str:
    request = f"request[{step.request}]"
    call = (f"MPI_{step.call}({WAIT_ARGUMENTS[step.call].replace('R', request, 1)});"
            if step.call in WAIT_ARGUMENTS else f"until_{step.call}(&{request});")
    # What is left is a persistent request, or one that was only asked about.
    return call + (
        f" if ({request} != MPI_REQUEST_NULL)"
        f" {{ MPI_Wait(&{request}, {IGNORE});"
        f" if ({request} != MPI_REQUEST_NULL) MPI_Request_free(&{request}); }}")


def epoch_call(step: Step) -> str:
    match step:
        case Flush(window=window, target=target, local=local):
            name = "MPI_Win_flush" + "_local" * local
            return f"{name}_all(win[{window}]);" if target is None else (
                f"{name}({target}, win[{window}]);")
        case Lock(window=window, target=None, nocheck=nocheck):
            return f"MPI_Win_lock_all({'MPI_MODE_NOCHECK' if nocheck else 0}, win[{window}]);"
        case Lock(window=window, target=target, exclusive=exclusive):
            kind = "EXCLUSIVE" if exclusive else "SHARED"
            return f"MPI_Win_lock(MPI_LOCK_{kind}, {target}, 0, win[{window}]);"
        case Unlock(window=window, target=None):
            return f"MPI_Win_unlock_all(win[{window}]);"
        case Unlock(window=window, target=target):
            return f"MPI_Win_unlock({target}, win[{window}]);"
        case Fence(window=window, opens=opens):
            return f"MPI_Win_fence({0 if opens else 'MPI_MODE_NOSUCCEED'}, win[{window}]);"
        case Post(window=window, group=group) | Start(window=window, group=group):
            ranks = " | ".join(f"1 << {rank}" for rank in group)
            return f"MPI_Win_{type(step).__name__.lower()}(group({ranks}), 0, win[{window}]);"
        case Complete(window=window):
            return f"MPI_Win_complete(win[{window}]);"
        case Wait(window=window, polls=polls):
            return f"{'until_Win_test' if polls else 'MPI_Win_wait'}(win[{window}]);"
    raise TypeError(step)


class Statements:
    def __init__(self, program: Program, communicator: Callable[[tuple[int, ...]], int]):
        self.program, self.communicator = program, communicator
        self.comm = f"comm[{communicator(program.members)}]"

    def of(self, step: Step) -> str:
        match step:
            case Touch():
                return touch(step)
            case Poll(window=window, flag=flag):  # The flag has arrived, whatever its value is.
                where = f"area[{self.program.windows[window].area}] + {DATA_BYTES + 4 * flag}"
                return f"while (*(volatile int *)({where}) == 0x5eed5eed) continue;"
            case Finish():
                return finish(step)
            case Send():
                return self.transfer(step, f"{data_of(step, 'out')}, {step.peer}", "")
            case Receive():
                return self.receive(step)
            case Exchange():
                return self.exchange(step)
            case Collective():
                return self.collective(step)
            case Spawn(child=child) | Join(child=child):
                return f"{type(step).__name__.lower()}({number_of(child)});"
            case Mutex(number=number, takes=takes):
                return f"pthread_mutex_{'lock' if takes else 'unlock'}(&mutex[{number}]);"
        return epoch_call(step)

    def transfer(self, step: Send | Receive, data: str, status: str) -> str:
        call = f"MPI_{step.call}({data}, {step.tag}, {self.comm}"
        if step.request is None:
            return f"{call}{status});"
        request = f"&request[{step.request}]"
        return f"{call}, {request});" + f" MPI_Start({request});" * step.call.endswith("_init")

    def receive(self, step: Receive) -> str:
        source = "MPI_ANY_SOURCE" if step.any_source else step.peer
        if not step.call.lower().endswith("probe"):
            into = "value" if step.request is None else f"in[{step.request}]"
            return self.transfer(step, f"{data_of(step, into)}, {source}", f", {IGNORE}")
        prefix = "until" if step.call.startswith("I") else "MPI"
        return (f"{prefix}_{step.call}({source}, {step.tag}, {self.comm}, "
                f"{'&message, ' * step.consumes}{IGNORE});"
                + f" MPI_Mrecv({data_of(step, 'value')}, &message, {IGNORE});" * step.consumes)

    def exchange(self, step: Exchange) -> str:
        sender, receiver = (each.rank for each in step.callers)
        if step.call.startswith("Sendrecv"):
            peer = f"{sender + receiver} - me, {step.tag}"
            return (f"MPI_{step.call}(value, 1, MPI_INT, {peer}, "
                    + "value + 1, 1, MPI_INT, " * (step.call == "Sendrecv")
                    + f"{peer}, {self.comm}, &status);")
        comm, tag, source, sink = self.comm, str(step.tag), sender, receiver
        if step.call == "Send":
            comm, tag = "any_tag", "MPI_ANY_TAG"
            source, sink = self.program.members[sender], self.program.members[receiver]
        return (f"if (me == {sender}) MPI_{step.call}(out, 1, MPI_INT, {sink}, {step.tag}, {comm});"
                f" else MPI_Recv(value, 1, MPI_INT, {source}, {tag}, {comm}, {IGNORE});")

    def collective(self, step: Collective) -> str:
        index = self.communicator(tuple(self.program.members[each.rank] for each in step.callers))
        if step.call == "Comm_dup":
            return f"MPI_Comm_dup(comm[{index}], &copy); MPI_Comm_free(&copy);"
        into = "value" if step.request is None else f"in[{step.request}]"
        sent = address(step.buffer(False, 1)) if step.span else "out"
        into = address(step.buffer(True, 1)) if step.span else into
        arguments = COLLECTIVE_ARGUMENTS[step.call]
        for name, value in (("OUT", sent), ("IN,", f"{into},"), ("ROOT", step.root),
                            ("#", step.elements)):
            arguments = arguments.replace(name, str(value))
        arguments += f"{'ring' if 'Neighbor' in step.call else 'comm'}[{index}]"
        if step.request is None:
            return f"MPI_{step.call}({arguments});"
        return f"MPI_I{step.call.lower()}({arguments}, &request[{step.request}]);"
