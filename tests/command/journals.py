"""Writes journals as the library does, for the cases that a real job cannot be made to produce."""
import json
from pathlib import Path

RUN = "20260102-030405-000001-aaaa"
JOB = "20260102-030406-000001-bbbb"
END = {"record": "end"}


def process(rank=0, ranks=1, **changes):
    return {"record": "process", "format": 1, "job": JOB, "rank": rank, "ranks": ranks,
            "pid": 100 + rank, "host": "node", "program": "halo", "mpi": "MPICH 4.0.2",
            "asked": "rules", "checks": "rules", "fixups": ["locks", "shared", "library"],
            **changes}


def frame(line, function="exchange"):
    return {"file": "src/halo.c", "line": line, "function": function, "module": "halo",
            "offset": hex(0x1000 + line)}


def site(line, rank=0, **changes):
    return {**frame(line), "role": "call", "label": "MPI_Put", "call": "MPI_Put", "rank": rank,
            "source": "MPI_Put(edge);", "stack": [frame(line), frame(7, "main")], **changes}


def finding(line=88, rank=0, **changes):
    """Findings at one line have one fingerprint. The sites come last, as in the library's."""
    return {"record": "finding", "fingerprint": f"{line:016x}", "rule": "op-outside-epoch",
            "severity": "error", "repaired": False, "message": f"put by rank {rank} has no epoch",
            "hint": "open one", "suppressed": False, **changes,
            "sites": changes.get("sites", [site(line, rank)])}


def behind(number, *sides, shift=0, **changes):
    """A finding at the one line of a wrapper, with a list of callers for each side. Its message is
    its number."""
    def side(names, rank):
        callers = [{**frame(shift + 10 * len(name), name), "file": "src/app.c",
                    "source": f"{callee}();"} for name, callee in zip(names, ["exchange", *names])]
        return site(88 + shift, rank, role="conflict" if rank else "call",
                    stack=[frame(88 + shift), *callers])
    is_race = len(sides) > 1
    return finding(number, message=str(number), places=str(len(sides)), pair=is_race,
                   rule="race-rma" if is_race else "op-outside-epoch", **changes,
                   sites=[side(names, rank) for rank, names in enumerate(sides)])


def count(times, line=88):
    return {"record": "count", "fingerprint": f"{line:016x}", "count": times}


def gap(reason):
    return {"record": "gap", "reason": reason}


def profile(ns, traffic=()):
    return {"record": "profile", "ns": ns, "traffic": list(traffic)}


def profile_site(line, call, ns, causes=(), **fields):
    """A call on the window that is made at line 1."""
    return {"record": "profile-site", "fingerprint": f"{line:016x}", "window": f"{1:016x}",
            "ns": ns, **fields, "causes": list(causes),
            "sites": [site(line, call=call, label=call)]}


def profiled_window(**fields):
    return profile_site(1, "MPI_Win_create", 1000, calls=1, **fields)


def encode(*records):
    return b"".join(r if isinstance(r, bytes) else
                    json.dumps(r, separators=(",", ":")).encode() + b"\n" for r in records)


def write(folder, header, *records):
    """`folder` is a run's. A record given as bytes is written as it is."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    path = Path(folder, f"{header['job']}.{header['rank']}.jsonl")
    path.write_bytes(encode(header, *records))
    return path
