"""What a random program is: the steps of all its ranks, in an order in which none has to wait."""
from dataclasses import dataclass, field
from typing import NamedTuple

DATA_BYTES = 1024  # of each area; a window's flags lie behind them
OWN = 2  # areas 0 and 1 hold windows; this one is in none
ELEMENT_BYTES = {"MPI_BYTE": 1, "MPI_INT": 4, "MPI_UNSIGNED": 4, "MPI_LONG": 8}
SHAPES = {  # which elements a datatype selects, and its extent; harness.c builds the same
    "PLAIN": ((0,), 1), "VECTOR": ((0, 1, 4, 5), 6), "INDEXED": ((0, 2, 3, 7), 8),
    "RESIZED": ((0,), 2)}
FETCHES = "Get", "Get_accumulate", "Fetch_and_op", "Compare_and_swap"


class Caller(NamedTuple):
    rank: int
    thread: int = 0


@dataclass(frozen=True)
class Window:
    flavour: str
    area: int
    offset: int
    unit: int
    relaxed: bool = False  # accumulate_ordering=none


@dataclass(frozen=True)
class Span:
    """Elements in one of a rank's areas."""
    area: int
    offset: int
    element: str
    elements: int
    shape: str = "PLAIN"

    @property
    def count(self) -> int:
        return self.elements // len(SHAPES[self.shape][0])

    @property
    def bytes(self) -> int:
        """As a bit for each."""
        size = ELEMENT_BYTES[self.element]
        selected, extent = SHAPES[self.shape]
        return sum(((1 << size) - 1) << self.offset + (repeat * extent + each) * size
                   for repeat in range(self.count) for each in selected)


@dataclass(eq=False)
class Step:
    callers: tuple[Caller, ...]
    # Steps of one bundle can be left out together, and the program stays valid.
    bundle: int | None = field(default=None, kw_only=True)

    @property
    def caller(self) -> Caller:
        return self.callers[0]


@dataclass(eq=False)
class Operation(Step):
    call: str
    window: int
    target: int
    op: str = ""
    request: int | None = None
    remote: Span | None = None
    buffers: dict[str, Span] = field(default_factory=dict)  # origin, compare, result
    flag: int | None = None  # the number of a flag that one operation sets and one then fetches

    @property
    def fetches(self) -> bool:
        return self.call in FETCHES

    @property
    def is_atomic(self) -> bool:
        return self.call not in ("Put", "Get")

    @property
    def writes(self) -> bool:
        return self.call != "Get" and self.op != "MPI_NO_OP"


@dataclass(eq=False)
class Touch(Step):
    """The program's own load or store."""
    writes: bool
    span: Span | None = None


@dataclass(eq=False)
class Poll(Step):
    """A loop of loads that waits for a flag in its rank's window."""
    window: int
    flag: int


@dataclass(eq=False)
class Flush(Step):
    window: int
    target: int | None  # None for all
    local: bool


@dataclass(eq=False)
class EpochCall(Step):
    window: int


@dataclass(eq=False)
class Lock(EpochCall):
    target: int | None
    exclusive: bool = False
    nocheck: bool = False

    def excludes(self, other: "Lock") -> bool:
        return self.window == other.window and (self.exclusive or other.exclusive) and (
            self.target == other.target or None in (self.target, other.target))


@dataclass(eq=False)
class Unlock(EpochCall):
    target: int | None


@dataclass(eq=False)
class Fence(EpochCall):
    opens: bool


@dataclass(eq=False)
class Post(EpochCall):
    group: tuple[int, ...]


@dataclass(eq=False)
class Start(EpochCall):
    group: tuple[int, ...]


class Complete(EpochCall):
    pass


@dataclass(eq=False)
class Wait(EpochCall):
    polls: bool


@dataclass(eq=False)
class Message(Step):
    """With no span, its buffers are memory that nothing else uses."""
    elements: int = field(default=1, kw_only=True)  # of MPI_INT, in each block
    span: Span | None = field(default=None, kw_only=True)


@dataclass(eq=False)
class Send(Message):
    call: str
    peer: int
    tag: int
    request: int | None


@dataclass(eq=False)
class Receive(Message):
    """Or a probe, which leaves the message where it is."""
    call: str
    peer: int
    tag: int
    request: int | None
    any_source: bool = False

    @property
    def consumes(self) -> bool:
        return self.call not in ("Probe", "Iprobe")


@dataclass(eq=False)
class Exchange(Step):
    """A blocking send of the first caller to the second, with its receive."""
    call: str  # Ssend, Sendrecv, Sendrecv_replace, or Send to a receive of any tag
    tag: int


@dataclass(eq=False)
class Collective(Message):
    """The callers are in the order of their ranks in its communicator. Its span has a block to send
    for each, and then one to receive for each."""
    call: str
    root: int = 0
    request: int | None = None

    def blocks(self, place: int) -> tuple[int, int]:
        """How many the caller in that place sends, and receives."""
        size, is_root = len(self.callers), int(place == self.root)
        return {"Barrier": (0, 0), "Comm_dup": (0, 0), "Allgather": (1, size),
                "Alltoall": (size, size), "Reduce_scatter_block": (size, 1),
                "Bcast": (is_root, 1 - is_root), "Scatter": (size * is_root, 1),
                "Reduce": (1, is_root), "Gather": (1, size * is_root),
                "Exscan": (1, int(place > 0))}.get(self.call, (1, 1))

    def buffer(self, receives: bool, blocks: int) -> Span:
        assert self.span
        skipped = len(self.callers) * self.elements * (receives or self.call == "Bcast")
        return Span(self.span.area, self.span.offset + 4 * skipped, "MPI_INT",
                    blocks * self.elements)


@dataclass(eq=False)
class Finish(Step):
    request: int
    call: str


@dataclass(eq=False)
class Spawn(Step):
    child: Caller


@dataclass(eq=False)
class Join(Step):
    child: Caller


@dataclass(eq=False)
class Mutex(Step):
    number: int
    takes: bool


@dataclass
class Program:
    seed: int
    members: tuple[int, ...]  # the world rank of each of its ranks
    windows: list[Window]
    storage: str  # of the areas that MPI does not allocate
    lockstep: bool  # each step waits for the one before, unseen by rmaguard
    sees_loads: bool
    shares_sites: bool  # operations of one name are made by one call instruction, as in a loop
    steps: list[Step]


@dataclass(frozen=True)
class Setting:
    """What a job and its library allow."""
    ranks: int
    hosts: int
    family: str
    touches: bool = False
    threads: bool = False
    has_wildcards: bool = True

    @property
    def uses_pt2pt(self) -> bool:
        """That component of Open MPI hangs on nested locks, assertions and local flushes of one
        target, overruns derived types in accumulates, and refuses MPI_THREAD_MULTIPLE."""
        return self.family == "openmpi" and self.hosts > 1

    def host_of(self, world_rank: int) -> int:
        return world_rank * self.hosts // self.ranks
