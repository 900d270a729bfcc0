"""Seeded damage to journals and suppression files, read by a build of the command that has
AddressSanitizer and UBSan. FUZZ_ROUNDS in the environment makes it longer."""
import json
import os
import random
import unittest
from xml.etree import ElementTree

import journals
from journals import END, behind, count, finding, gap, process, site
from support import ERRORS, HERE, UNCHECKED, USAGE, CommandTest

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1"))
FORMATS = ("text", "json", "sarif", "junit", "html", "suppressions")
SAMPLE = HERE / "format-1" / "accepted.supp"
ODD_VALUES: list[object] = [None, True, -1, 0, 2**31, 2**63 - 1, -2**63, 1.5, "", "\0", "%s%n",
                            "</script>]]>", "\\", "x" * 5000, [], [[]], [None, -5], {},
                            {"calls": 1}]
ODD_BYTES = [b"\0", b"\r", b"\n", b"\xff", b"\xc2", b"\xef\xbb", b'"', b"\\", b"#", b"=", b" ",
             b"*", b"[", b"format ", b"9" * 30]


def sound_records(line):
    known = {"fingerprint": count(1, line)["fingerprint"]}
    call = {"window": 3, "call": "MPI_Win_lock", "name": "halo", "target": 1, "file": "a.c",
            "line": 3}
    epochs = {"record": "epochs", "rank": 0, "threads": [{"thread": 9, "calls": [call, call]}]}
    cause = {"kind": "other-host" if line % 2 else "lock-holder", "rank": -line % 3 - 1,
             "ns": 10 ** 7, "fingerprint": "1"}
    return [finding(line, window="halo", rule="deadlock" if line % 5 == 0 else "out-of-bounds",
                    ranks=[1, 0], bytes={"first": 8, "end": 24, "size": 16, "target": 1},
                    sites=[site(line, thread=9, detail="waits"), site(2, role="window")]),
            behind(100 + line, ["solve", "main"], ["save"], cause="7", test="a"),
            {**known, "record": "test", "test": "b"}, count(4, line),
            {**known, "record": "blame", "ranks": [2]},
            {**known, "record": "window", "window": "other"}, {**epochs, **known}, epochs,
            journals.profile(10 ** 9, [[0, 8], [line, 9]]), journals.profiled_window(servable=True),
            journals.profile_site(line % 9, "MPI_Put", 10 ** 8, [cause], calls=3, blocks=9, bytes=9,
                                  nothing_pending=2),
            gap("none"), END]


def damage_values(value, chance):
    if chance.random() < 0.02:
        return chance.choice(ODD_VALUES)
    if isinstance(value, dict):
        return {key: damage_values(each, chance) for key, each in value.items()
                if chance.random() > 0.02}
    return [damage_values(each, chance) for each in value] if isinstance(value, list) else value


def damage_bytes(data, chance):
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        other = chance.randrange(len(data) + 1)
        insert = chance.choice([b"", chance.choice(ODD_BYTES), data[other:other + 20]])
        data = data[:at] + insert + data[at + chance.choice([0, 1, 9, len(data)]):]
    return data


class Fuzz(CommandTest):
    def test_journals(self):
        for seed in range(ROUNDS):
            chance = random.Random(seed)
            for rank in range(400):
                records = damage_values([process(rank, 400), *sound_records(rank)], chance)
                data = journals.encode(*records) if isinstance(records, list) else b""
                path = self.write(process(rank, 400))
                path.write_bytes(damage_bytes(data, chance) if rank % 3 == 0 else data)
            for form in FORMATS:
                with self.subTest(seed=seed, format=form):
                    done = self.rmaguard("report", "--enforce", "--suppressions", SAMPLE,
                                         "--format", form, self.out, status=None)
                    self.assertIn(done.returncode, (ERRORS, UNCHECKED), done.stderr)
                    if form in ("json", "sarif"):
                        json.loads(done.stdout)
                    if form == "junit":
                        ElementTree.fromstring(done.stdout)
            accepting = self.work / "baseline.supp"
            accepting.write_text(done.stdout)
            self.rmaguard("report", "--suppressions", accepting, self.out)

    def test_suppression_files(self):
        self.write(process(), finding(), END)
        path = self.work / "damaged.supp"
        statuses = set()
        for seed in range(60 * ROUNDS):
            path.write_bytes(damage_bytes(SAMPLE.read_bytes(), random.Random(seed)))
            done = self.rmaguard("report", "--format", "json", "--suppressions", path.name,
                                 self.out, status=None)
            statuses.add(done.returncode)
            with self.subTest(seed=seed):
                if done.returncode == USAGE:
                    self.assertRegex(done.stderr, r"\Armaguard: damaged\.supp:\d+: [^\n]*\n\Z")
                else:
                    self.assertEqual((done.returncode, done.stderr), (0, ""))
                    json.loads(done.stdout)
        self.assertEqual(statuses, {0, USAGE})


if __name__ == "__main__":
    unittest.main()
