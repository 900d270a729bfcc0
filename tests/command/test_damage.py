"""A damaged journal gives up what it can, and never passes for a sound one."""
import os
import random
import unittest

from journals import END, JOB, count, encode, finding, process, site
from support import UNCHECKED, CommandTest


class Damage(CommandTest):
    def check(self, content, why, findings):
        self.write(process()).write_bytes(content)
        report = self.report()
        self.assertEqual((report["complete"], len(report["findings"])), (False, findings))
        self.assertIn(why, self.rmaguard("report", self.out).stdout)
        if not findings:
            self.rmaguard("report", "--enforce", self.out, status=UNCHECKED)

    def test_empty(self):
        self.check(b"", "rank 0: the journal is empty", 0)

    def test_cut_off(self):
        self.check(encode(process(), finding(1), finding(2))[:-9], "the journal is cut off", 1)
        self.check(encode(process())[:-9], "line 1 of the journal is cut off", 0)

    def test_a_garbled_line_hides_nothing_after_it(self):
        for line in (b"\0\0\xff\n", b"[1]\n", b"{}\n", b"[" * 100_000 + b"\n", process(),
                     finding(9, severity="fatal"), finding(9, fingerprint=None), count(2, 9)):
            with self.subTest(line=str(line)[:60]):
                self.check(encode(process(), line, finding(), END), "line 2 of the journal", 1)

    def test_a_line_past_the_limit_is_refused_and_hides_nothing(self):
        line = b"[" + b"{}," * 15_000_000 + b"{}]\n"
        self.check(encode(process(), line, finding(), END), "is longer than 8 MiB", 1)

    def test_findings_outlive_their_process_record(self):
        self.check(encode(finding(), END), "does not begin with a process record", 1)
        for field, value in (("rank", -1), ("rank", 1), ("ranks", 2**40), ("checks", "all"),
                             ("format", "1"), ("job", None)):
            with self.subTest(field):
                self.check(encode({**process(), field: value}, finding(), END), "line 1", 1)

    def test_a_newer_format(self):
        self.check(encode(process(format=2), finding(), END), "format 2", 1)
        self.check(encode({"record": "process", "format": 2}, END), "format 2", 0)

    def test_a_huge_job_is_no_burden(self):
        self.check(encode(process(0, 2**31 - 1), END), "ranks 1-2147483646 of", 0)

    def test_what_is_not_a_file(self):
        self.write(process(0, 4), END)
        (self.run_folder / f"{JOB}.1.jsonl").mkdir()
        os.mkfifo(self.run_folder / f"{JOB}.2.jsonl")
        (self.run_folder / f"{JOB}.3.jsonl").symlink_to("nowhere")
        (self.run_folder / os.fsdecode(b"\xff.jsonl")).touch()
        self.assertEqual([job["complete"] for job in self.report()["jobs"]], [False, False])
        text = self.rmaguard("report", "--enforce", self.out, status=UNCHECKED).stdout
        self.assertIn("Is a directory", text)

    def test_no_cut_passes_and_no_flipped_byte_crashes(self):
        whole = encode(process(), finding(), count(4), END)
        chance = random.Random(1)
        self.run_folder.mkdir(parents=True)
        for length in range(len(whole) - 1):
            (self.run_folder / f"cut{length}.0.jsonl").write_bytes(
                whole[:length].replace(JOB.encode(), f"cut{length}".encode()))
        self.assertEqual({job["complete"] for job in self.report()["jobs"]}, {False})
        for number in range(2000):
            flipped = bytearray(whole)
            flipped[chance.randrange(len(whole))] = chance.randrange(256)
            (self.run_folder / f"flip{number}.0.jsonl").write_bytes(flipped)
        self.assertFalse(self.report()["complete"])
        self.assertIn("Incomplete", self.rmaguard("report", self.out).stdout)


class NoDamage(CommandTest):
    def test_unknown_records_and_fields_are_skipped(self):
        self.write(process(colour="red"), {"record": "timeline"}, finding(extra=[1]), END)
        report = self.report()
        self.assertEqual((report["complete"], len(report["findings"])), (True, 1))

    def test_what_editors_and_transfers_do_changes_nothing(self):
        path = self.write(process(), finding(), END)
        clean, expected = path.read_bytes(), self.report()
        for content in (b"\xef\xbb\xbf" + clean, clean.replace(b"\n", b"\r\n"), clean[:-1],
                        clean.replace(b"\n", b" \n\n")):
            path.write_bytes(content)
            self.assertEqual(self.report(), expected)

    def test_names_stay_text(self):
        name = 'w"\\\x1b[2J\nrmaguard: 0 errors \u00e9'
        self.write(process(), finding(message=name, sites=[site(88, file=name)]), END)
        self.assertEqual(self.report()["findings"][0]["message"], name)
        text = self.rmaguard("report", self.out).stdout
        self.assertNotIn("\x1b", text)
        self.assertNotIn("\nrmaguard: 0 errors", text)


if __name__ == "__main__":
    unittest.main()
