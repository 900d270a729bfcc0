"""Reads the runs and the findings that a test program declares in its comments."""
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, NamedTuple

SUITE = Path(__file__).resolve().parent.parent
COMMENT = r"(?://|!|#)"
DIRECTIVE = re.compile(
    rf"^(?P<code>.*?){COMMENT} (?P<kind>run|skip|expect|stuck|site): (?P<words>.+)$")
SCENARIO = re.compile(rf"^(?:\w*SCENARIO\(|\s*{COMMENT} scenario: )(\w+)")
LIBRARY = re.compile(r"(mpich|mvapich|openmpi|intel)\d+|abi|address|thread")
WORD = re.compile(r'(?:"[^"]*"|\S)+')
LEVELS = ("off", "rules", "races", "memory")
CODE = re.compile(rf"^\s*(?!{COMMENT})\S")


class DeclarationError(Exception):
    pass


class Place(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Stuck(NamedTuple):
    """One site of a deadlock."""
    role: str
    rank: int
    place: Place

    def __str__(self) -> str:
        return f"{self.role} of rank {self.rank} at {self.place}"


@dataclass
class Run:
    words: str = ""
    ranks: int = 2
    hosts: int = 1
    round_robin: bool = False
    window: str = "allocate"
    fixups: str = "all"
    checks: str = "rules"
    race_memory: int | None = None
    stack: int | None = None  # KiB
    shm: int | None = None  # MiB
    halt: bool = False
    aborts: bool = False
    racy: bool = False
    sampled: bool = False
    deadlock: bool = False
    incomplete: bool = False
    mpi: str | None = None


@dataclass
class Skip:
    libraries: list[str]
    settings: dict[str, str]  # only runs that have these, stated or by default
    reason: str


@dataclass
class Expectation:
    severity: str
    rule: str
    at: Place | None
    partner: Place | None = None  # the first two sites are `at` and this, in either order
    also: list[Place] = field(default_factory=list)
    window: Place | None = None
    repaired: bool = False
    call: str | None = None
    hint: str | None = None
    message: str | None = None
    count: int | None = None
    ranks: list[int] | None = None
    threads: bool = False
    across_hosts: bool = False
    optional: bool = False
    several: bool = False


@dataclass
class Scenario:
    name: str
    runs: list[Run] = field(default_factory=list)
    expectations: list[Expectation] = field(default_factory=list)
    stuck: list[Stuck] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)

    def skips_of(self, run: Run) -> list[Skip]:
        return [each for each in self.skips
                if all(str(getattr(run, name)) == value for name, value in each.settings.items())]

    def expected_in(self, run: Run) -> list[Expectation]:
        if run.checks == "off":
            return []
        return [each for each in self.expectations if run.hosts > 1 or not each.across_hosts]

    def is_legal_in(self, run: Run) -> bool:
        return run.checks != "off" and not run.racy and not run.incomplete and all(
            each.severity == "note" for each in self.expected_in(run))


class Directive(NamedTuple):
    scenario: str  # empty before the first one
    kind: str
    words: list[str]
    place: Place  # of the code on its line, or else of the next code


def directives(source: Path) -> Iterator[Directive]:
    lines, scenario = source.read_text().splitlines(), ""
    for index, line in enumerate(lines):
        if start := SCENARIO.match(line):
            scenario = start[1]
            yield Directive(scenario, "scenario", [], Place(source.name, index + 1))
        if found := DIRECTIVE.match(line):
            code = next((n for n in range(index, len(lines)) if CODE.match(lines[n])), index)
            yield Directive(scenario, found["kind"], WORD.findall(found["words"]),
                            Place(source.name, code + 1))


def find_site(label: str, user: Directive, known: list[Directive]) -> Place:
    """A scenario's own labels hide the others, and the nearest above hides the rest of those."""
    sites = [each for each in known if each.kind == "site" and each.words == [label]]
    own = [each for each in sites if each.scenario == user.scenario]
    above = [each for each in own
             if each.place.file == user.place.file and each.place <= user.place]
    sites = above[-1:] or own or sites
    if len(sites) != 1:
        raise ValueError(f"{len(sites)} lines are marked 'site: {label}'")
    return sites[0].place


def site_in(source: Path, label: str, scenario: str = "") -> Place:
    """For a test in Python, which has no line in the source."""
    user = Directive(scenario, "expect", [], Place("", 0))
    return find_site(label, user, list(directives(source)))


def parse_run(words: list[str]) -> Run:
    run = Run(" ".join(words))
    for word in words:
        match word.replace("-", "_").split("="):
            case ["ranks" | "hosts" | "race_memory" | "stack" | "shm" as name, number]:
                setattr(run, name, int(number))
            case ["window" | "fixups" as name, text] | ["mpi" as name, "mpich" | "openmpi" as text]:
                setattr(run, name, text)
            case ["checks", level] if level in LEVELS:
                run.checks = level
            case ["halt" | "deadlock" | "aborts" | "racy" | "round_robin" | "incomplete"
                  | "sampled" as name]:
                setattr(run, name, True)
            case _:
                raise ValueError(f"unknown setting '{word}'")
    if run.ranks % run.hosts:
        raise ValueError("ranks must be a multiple of hosts")
    if run.halt + run.deadlock + run.aborts > 1:
        raise ValueError("halt, deadlock and aborts exclude each other")
    return run


def parse_skip(words: list[str]) -> Skip:
    scope, _, reason = " ".join(words).partition(": ")
    names, *assignments = scope.split()
    settings = {name: value for name, _, value in (each.partition("=") for each in assignments)}
    if not reason or not all(map(LIBRARY.fullmatch, names.split(","))):
        raise ValueError("'skip:' takes libraries, perhaps settings, a colon and the reason")
    if unknown := set(settings) - {"ranks", "hosts", "window", "fixups", "stack", "shm"}:
        raise ValueError(f"unknown setting '{unknown.pop()}'")
    return Skip(names.split(","), settings, reason)


def parse_expectation(directive: Directive, known: list[Directive]) -> Expectation:
    severity, rule, *words = directive.words
    expectation = Expectation(severity, rule, directive.place)
    for word in words:
        match word.split("=", 1):
            case ["at" | "window" as name, label]:
                setattr(expectation, name, find_site(label, directive, known))
            case ["with", "itself"]:
                expectation.partner = directive.place
            case ["with", label]:
                expectation.partner = find_site(label, directive, known)
            case ["hint" | "message" as name, text] if re.fullmatch(r'"[^"]+"', text):
                setattr(expectation, name, text.strip('"'))
            case ["also", label]:
                expectation.also.append(find_site(label, directive, known))
            case ["anywhere"]:
                expectation.at = None
            case ["call", call]:
                expectation.call = call
            case ["count", count]:
                expectation.count = int(count)
            case ["ranks", ranks]:
                expectation.ranks = [int(rank) for rank in ranks.split(",")]
            case ["repaired" | "threads" | "across-hosts" | "optional" | "several" as name]:
                setattr(expectation, name.replace("-", "_"), True)
            case _:
                raise ValueError(f"unknown detail '{word}'")
    return expectation


def parse_stuck(directive: Directive, known: list[Directive]) -> list[Stuck]:
    match [part for word in directive.words for part in word.split("=")]:
        case ["wait" | "holder" | "bystander" as role, ranks]:
            place = directive.place
        case ["wait" | "holder" | "bystander" as role, ranks, "at", label]:
            place = find_site(label, directive, known)
        case _:
            raise ValueError("'stuck:' takes a role, ranks and perhaps at=LABEL")
    return [Stuck(role, int(rank), place) for rank in ranks.split(",")]


def read_scenarios(source: Path) -> list[Scenario]:
    """What stands before the first scenario holds for all. A source with none is one scenario."""
    own = list(directives(source))
    helpers = [*SUITE.glob("support/*.c"), *SUITE.glob("*/common/*.c")]
    known = own + [each for file in helpers for each in directives(file)]
    sections = [Scenario("main")]
    for directive in own:
        try:
            if directive.kind == "scenario":
                sections.append(Scenario(directive.scenario))
            elif directive.kind == "run":
                sections[-1].runs.append(parse_run(directive.words))
            elif directive.kind == "skip":
                sections[-1].skips.append(parse_skip(directive.words))
            elif directive.kind == "expect":
                sections[-1].expectations.append(parse_expectation(directive, known))
            elif directive.kind == "stuck":
                sections[-1].stuck += parse_stuck(directive, known)
        except ValueError as error:
            raise DeclarationError(f"near {directive.place}: {error}") from None
    common, *scenarios = sections
    for scenario in scenarios:
        scenario.runs = scenario.runs or common.runs or [Run()]
        scenario.expectations += common.expectations
        scenario.skips += common.skips
    common.runs = common.runs or [Run()]
    return scenarios or [common]
