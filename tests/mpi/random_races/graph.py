"""A directed graph of events, and its transitive closure."""
from typing import Hashable


class Graph:
    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}
        self.edges: list[tuple[int, int]] = []
        self.reach: list[int] = []  # a bit for each event that is this one or after it

    def number(self, event: Hashable) -> int:
        return self.numbers.setdefault(event, len(self.numbers))

    def chain(self, *events: Hashable) -> None:
        numbers = [self.number(each) for each in events]
        self.edges += zip(numbers, numbers[1:])

    def close(self) -> None:
        reach = self.reach = [1 << each for each in range(len(self.numbers))]
        edges, before = sorted(self.edges, reverse=True), None
        while reach != before:
            before = reach[:]
            for source, sink in edges:
                reach[source] |= reach[sink]

    def leads(self, source: Hashable, sink: Hashable) -> bool:
        """As of the last closing."""
        return bool(self.reach[self.numbers[source]] >> self.numbers[sink] & 1)
