"""Draws messages and collective calls, each as steps that others may come between."""
from random import Random
from typing import Callable, Iterator

from .epochs import shuffled
from .program import Caller, Collective, Exchange, Finish, Message, Receive, Send, Step

FINISHES = ("Wait", "Waitall", "Waitany", "Waitsome", "Test", "Testall", "Testany", "Testsome",
            "Request_get_status")
COLLECTIVES = ("Barrier", "Allreduce", "Allgather", "Alltoall", "Reduce_scatter_block", "Bcast",
               "Scatter", "Reduce", "Gather", "Scan", "Exscan", "Neighbor_allgather")
WILD_TAGS = 1000  # Order is assumed among the messages of a tag that a wildcard has received.


def finish(random: Random, caller: Caller, request: int) -> Finish:
    return Finish((caller,), request, random.choice(FINISHES))


class Messages:
    def __init__(self, random: Random, numbers: Iterator[int], ranks: int,
                 share_host: Callable[[int, int], bool], has_wildcards: bool):
        self.random, self.numbers, self.ranks, self.share_host = random, numbers, ranks, share_host
        self.has_wildcards = has_wildcards

    def draw(self, sender: int, receiver: int) -> list[Step]:
        forms: list[Callable[[Caller, Caller], list[Step]]] = [
            self.transfer, self.transfer, self.exchange, self.collective, self.collective]
        form = self.random.choice(forms)
        steps, bundle = form(Caller(sender), Caller(receiver)), next(self.numbers)
        elements = self.random.choice([1, 5, 8])
        for step in steps:
            step.bundle = bundle
            if isinstance(step, Message):
                step.elements = elements
        return steps

    def transfer(self, sender: Caller, receiver: Caller) -> list[Step]:
        """One message, or several with one tag."""
        random = self.random
        wild = random.random() < 0.2 and self.has_wildcards
        tag = next(self.numbers) + WILD_TAGS * wild
        steps: list[Step] = []
        later: list[Step] = []
        receives: list[Step] = []
        in_turn = random.random() < 0.5
        for _ in range(1 if wild else random.choice([1, 1, 2, 3])):
            # Across hosts, a synchronous send is taken to be after everything.
            call = random.choice(["Send", "Bsend", "Isend", "Send_init",
                                  *["Issend"] * 2 * self.share_host(sender.rank, receiver.rank)])
            request = None if call in ("Send", "Bsend") else next(self.numbers)
            steps.append(Send((sender,), call, receiver.rank, tag, request))
            if request is not None:
                later.append(finish(random, sender, request))
            call = random.choice(["Recv", "Irecv", "Irecv", "Recv_init", "Mprobe", "Improbe"])
            request = next(self.numbers) if call in ("Irecv", "Recv_init") else None
            receive = Receive((receiver,), call, sender.rank, tag, request, wild)
            if request is not None:
                later.append(finish(random, receiver, request))
            if random.random() < 0.2:
                receives.append(Receive((receiver,), random.choice(["Probe", "Iprobe"]),
                                        sender.rank, tag, None, wild))
            if in_turn and request is not None and not receives:
                steps.insert(-1, receive)
            else:
                receives.append(receive)
            if in_turn:
                steps += receives
                receives = []
        return steps + receives + shuffled(random, later)

    def exchange(self, sender: Caller, receiver: Caller) -> list[Step]:
        call = self.random.choice(["Send", "Sendrecv", "Sendrecv_replace",
                                   *["Ssend"] * self.share_host(sender.rank, receiver.rank)])
        return [Exchange((sender, receiver), call, next(self.numbers))]

    def collective(self, *needed: Caller) -> list[Step]:
        random = self.random
        members = tuple(sorted((each for each in map(Caller, range(self.ranks))
                                if each in needed or random.random() < 0.6),
                               reverse=random.random() < 0.3))
        request = next(self.numbers) if random.random() < 0.3 else None
        call = random.choice(COLLECTIVES + ("Comm_dup",) * (request is None))
        start = Collective(members, call, random.randrange(len(members)), request)
        if request is None:
            return [start]
        return [start, *(finish(random, each, request) for each in shuffled(random, members))]
