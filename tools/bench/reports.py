"""Times `rmaguard report` on journals like those of a large job."""
import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

from jobs import Bench

REPORT_RANKS = 10_000
FORMATS = ("text", "json", "sarif", "junit", "html")
JOB = "20260101-000000-000000-0000"
Record = dict[str, object]


def records_of(rank: int, findings: int) -> list[Record]:
    """A finding has three sites, a stack of eight, a full time line and a thousand repeats."""
    frame: Record = {"offset": "0x14f2", "module": "halo", "function": "exchange_edges",
                     "file": "/home/user/halo/src/exchange.c", "line": 88}
    site: Record = {**frame, "role": "call", "label": "MPI_Put", "call": "MPI_Put", "rank": rank,
                    "source": "MPI_Put(edge, n, MPI_DOUBLE, right, 8 * n, n, MPI_DOUBLE, win);"}
    top: Record = {"stack": [frame] * 8}
    call = {"window": 7, "call": "MPI_Win_fence", "file": frame["file"], "line": 80}
    records: list[Record] = [
        {"record": "process", "format": 1, "job": JOB, "rank": rank, "ranks": REPORT_RANKS,
         "program": "halo", "mpi": "MPICH", "asked": "rules", "checks": "rules", "fixups": []}]
    for number in range(findings):
        known = {"fingerprint": f"{number + 1:016x}"}
        records += [
            {"record": "finding", **known, "rule": "out-of-bounds", "severity": "error",
             "message": "m" * 120, "hint": "h" * 80, "window": "", "suppressed": False,
             "sites": [site | top, site, site]},
            {"record": "epochs", **known, "rank": rank,
             "threads": [{"thread": 1, "calls": [call] * 16}]},
            *({"record": "count", **known, "count": 2 << power} for power in range(10))]
    return [*records, {"record": "end"}]


def seconds_for(command: list[str]) -> float:
    start = time.monotonic()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return time.monotonic() - start


def time_reports(bench: Bench, findings: int) -> list[float]:
    """One figure for each format."""
    with tempfile.TemporaryDirectory() as folder:
        for rank in range(REPORT_RANKS):
            Path(folder, f"{JOB}.{rank}.jsonl").write_text("".join(
                json.dumps(record, separators=(",", ":")) + "\n"
                for record in records_of(rank, findings)))
        command = [str(bench.build / "bin/rmaguard"), "report", folder, "--format"]
        return [median(seconds_for([*command, form]) for _ in range(min(bench.rounds, 3)))
                for form in FORMATS]
