"""`report --format html`, in Chromium."""
import sys
import unittest

import journals
from browser import CHROMIUM, Browser
from journals import END, behind, finding, frame, process, site
from samples import HOSTILE, LEGIBLE, hostile_finding, site_in, write_source
from support import CommandTest

SKIPPED = 77


def call(name, target=None, window=7, **changes):
    return {"call": f"MPI_Win_{name}", "window": window, "name": None, "target": target, **changes}


def epochs(line, rank, *calls):
    """`line` is the finding's, or None for the end of a deadlocked job."""
    record = {"record": "epochs", "rank": rank, "threads": [{"thread": 100, "calls": calls}]}
    return {**record, "fingerprint": f"{line:016x}"} if line else record


class Page(CommandTest):
    browser: Browser

    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def show(self):
        self.page = self.scratch / "report.html"
        self.page.write_text(self.rmaguard("report", "--format", "html", self.out).stdout, "utf-8")
        self.browser.open(self.page)

    def tearDown(self):
        """No page fails, is refused anything, or asks for anything but itself."""
        for method in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.assertEqual(self.browser.reported(method), [])
        requests = self.browser.reported("Network.requestWillBeSent")
        self.assertEqual({each["request"]["url"] for each in requests} - {"data:,"},
                         {self.page.as_uri()})

    def messages(self):
        return "".join(self.browser.each(".message"))

    def test_a_profile_of_1000_ranks_is_sorted_and_drawn(self):
        for rank in range(1000):
            self.write(process(rank, 1000), journals.profile(10 ** 9, [[(rank + 500) % 1000, 64]]),
                       journals.profiled_window(ranks=1000, name=HOSTILE),
                       journals.profile_site(20, "MPI_Put", 10 ** 6, calls=99, bytes=64),
                       journals.profile_site(21, "MPI_Win_flush", 10 ** 9, calls=9,
                                             nothing_pending=9), END)
        self.show()
        calls = "#profile table:first-of-type td b"
        self.assertEqual(self.browser.each(calls)[:2], ["MPI_Win_flush ", "MPI_Put "])
        self.browser.focus("#profile th:nth-child(3) button")
        self.browser.press("Enter")
        self.assertEqual(self.browser.each(calls)[:2], ["MPI_Put ", "MPI_Win_flush "])
        self.assertEqual(self.browser.each(".advice .rule"), ["flush-of-nothing"])
        self.assertIn(LEGIBLE, self.browser.each("#profile")[0])
        shades = self.browser.each("canvas", """[...each.getContext('2d').getImageData(0, 0, 250, 1)
                                                   .data.filter((_, index) => index % 4 === 3)]""")
        self.assertEqual(shades, [[0] * 125 + [255] + [0] * 124])

    def test_the_keyboard_drives_the_filters(self):
        self.write(process(0, 9),
                   finding(1, message="a", rule="lock-duplicate", window="halo", ranks=[3, 4, 5]),
                   finding(2, message="b", window="halo", ranks=[4]),
                   finding(3, message="c", window="queue", ranks=[4]),
                   finding(4, message="d", ranks=[8], severity="note"), END)
        self.show()
        for keys, expected in [
                ("", "abcd"),
                ("Tab ArrowDown", "a"), ("ArrowDown", "bcd"),  # rule
                ("Tab 4", "bc"),  # rank
                ("Tab q", "c"),  # window
                ("Tab Tab Tab Enter", "abcd")]:  # clear
            self.browser.press(*keys.split())
            self.assertEqual(self.messages(), expected, keys)
            self.assertEqual(self.browser.each("#matches"), [f"{len(expected)} of 4 findings"])
        self.browser.press("Tab", "Tab", "Enter")
        self.assertEqual(self.browser.each("details:has(.body) .message"), ["a", "b"])
        for control, keys, expected in [("#rank", "4", "abc"), ("#text", "C:2", "b"),
                                        ("#severity", "n", "")]:
            self.browser.focus(control)
            self.browser.press(*keys)
            self.assertEqual(self.messages(), expected, control)

    def test_thousands_of_findings_are_listed_a_page_at_a_time(self):
        self.write(process(), *map(finding, range(1, 3001)), END)
        self.show()
        self.assertEqual(len(self.browser.each(".finding")), 100)
        self.browser.focus("#more")
        self.browser.press("Enter")
        self.assertEqual(len(self.browser.each(".finding")), 200)
        self.assertIn("halo.c:101", self.browser.each(":focus")[0])
        self.browser.focus("#text")
        self.browser.press(*":2999")
        self.assertEqual(self.browser.each("#matches"), ["1 of 3,000 findings"])

    def test_only_a_complete_run_is_called_clean(self):
        journal = self.write(process())
        wait = {"record": "waiting", "sites": [site(9, detail="waits for rank 1")]}
        journal.with_suffix(".jsonl.waiting").write_bytes(journals.encode(wait))
        self.show()
        self.assertEqual(self.browser.each("#verdict, #waiting .detail"),
                         ["incomplete", "waits for rank 1"])
        self.write(process(), finding(suppressed=True), END)
        self.show()
        self.assertEqual(self.browser.each(".badge"), ["no errors or warnings", "suppressed"])

    def test_source_comes_from_the_root_while_it_agrees_with_the_journal(self):
        self.write(process(), finding(), END)
        for put_at, lines in [(None, 1), (88, 7), (89, 1)]:
            if put_at:
                write_source(self.work, put_at)
            self.show()
            self.assertEqual(len(self.browser.each(".number")), lines)
            self.assertRegex(self.browser.each("mark")[0], r"^88 *MPI_Put\(edge\);")

    def test_a_library_s_source_stays_out_and_its_caller_s_is_shown(self):
        write_source(self.work)
        fault = site_in(write_source(self.scratch / "library", 5), 5)
        self.write(process(), finding(sites=[{**fault, "stack": [fault, frame(60)]}]), END)
        self.show()
        self.assertEqual(self.browser.each(".number"), ["5", *map(str, range(57, 64))])

    def test_the_time_line_pairs_calls_into_epochs(self):
        self.write(process(), finding(), epochs(
            88, 0, call("wait"), call("fence"), call("fence"), call("post"), call("start"),
            call("complete"), call("wait"), call("lock", 1, file="src/halo.c", line=80),
            call("lock", 2), call("unlock", 2)), END)
        self.show()
        self.assertEqual(self.browser.each(".epoch title"), [
            "fence", "exposure", "access", "lock on rank 1, from halo.c:80, not closed",
            "lock on rank 2"])
        self.assertEqual(self.browser.each(".lane text.fault"), ["MPI_Put"])

    def test_the_faulty_call_is_marked_once_and_closes_nothing(self):
        lock = call("lock", 1, file="src/halo.c", line=88)
        for name, calls, label, last_epoch in [
                ("unlock", [lock, call("unlock", 1)], "MPI_Win_unlock 1", "epoch passive open"),
                ("lock", [lock, call("unlock", 1), call("fence")], "lock 1", "epoch fence open")]:
            for rank in range(3):
                fault = finding(rank=rank, sites=[site(88, rank, call=f"MPI_Win_{name}")])
                self.write(process(rank, 3), fault, epochs(88, rank, *calls), END)
            self.show()
            self.assertEqual(self.browser.each(".lane .name title, .lane text.fault"),
                             ["ranks 0-2", label])
            self.assertEqual(self.browser.each(".epoch", "each.classList.value")[-1], last_epoch)

    def test_a_deadlock_is_drawn_in_the_order_of_its_cycle(self):
        sites = [site(1, 2, call="MPI_Win_lock"), site(2, 0, role="wait", call="MPI_Barrier"),
                 site(3, 1, role="wait", call="MPI_Recv")]
        self.write(process(0, 3), finding(rule="deadlock", sites=sites, ranks=[2, 0, 1]),
                   epochs(None, 0, call("lock", 0)))
        self.write(process(2, 3), epochs(None, 2, call("lock", 0)))
        self.show()
        self.assertEqual(self.browser.each(".cycle svg", "each.ariaLabel"),
                         ["rank 2 waits for rank 0 waits for rank 1 waits for rank 2"])
        self.assertEqual(self.browser.each(".lane .name title, .lane text.fault"),
                         ["rank 2", "MPI_Win_lock 0", "rank 0", "MPI_Barrier"])

    def test_a_race_has_a_lane_for_each_side_with_its_flush(self):
        race = behind(1, ["solve"], ["save"])
        race["sites"][0]["completion"] = {**frame(90), "call": "MPI_Win_flush"}
        race["sites"][1] |= {"cause": True, "completion": {**frame(95), "call": "MPI_Win_unlock"}}
        self.write(process(), race, END)
        self.show()
        pending, other = self.browser.each(".race .lane")
        self.assertRegex(pending, r"^rank 1pending: the.*MPI_Win_unlockhalo.c:95MPI_Puthalo.c:88$")
        self.assertRegex(other, r"^rank 0pendingMPI_Win_flushhalo.c:90MPI_Put")

    def test_bytes_are_drawn_against_the_window(self):
        for first, end, size, bars, words in [
                (800, 2000, 1600, "memory inside outside", "800..1999, 400 outside"),
                (-8, 8, 1600, "memory outside inside", "-8..7, 8 outside"),
                (2**62 + 1, 2**62 + 9, 0, "outside", f"{2**62 + 1}..{2**62 + 8}, 8 outside")]:
            touched = {"first": first, "end": end, "size": size, "target": 1}
            self.write(process(), finding(bytes=touched), END)
            self.show()
            self.assertEqual(self.browser.each(".bytes rect", "each.classList[0]"), bars.split())
            self.assertGreater(min(self.browser.each(".bytes rect", "each.getBBox().width")), 20)
            self.assertIn(f"bytes {words}", self.browser.each(".bytes text"))

    def test_names_and_source_stay_text(self):
        source = self.work / HOSTILE
        source.parent.mkdir()
        source.write_bytes(b"</pre>\xff\xc3\r\n" + HOSTILE.split("\n")[0].encode())
        hostile = hostile_finding()
        hostile["sites"][0] = {**hostile["sites"][0], "source": None}
        history = epochs(2, 0, call("lock_all", file="<b>", line=1), call("fence", window=8))
        history["threads"][0]["calls"][0]["name"] = HOSTILE
        self.write(process(program=HOSTILE), hostile, history, journals.gap(HOSTILE), END)
        self.show()
        for selector in ("#jobs", "#window", "#rule", ".message", ".where", ".facts", ".hint",
                         ".site b", ".detail", ".callers", ".site ~ .site mark", ".epoch title"):
            self.assertIn(LEGIBLE, self.browser.each(selector)[0], selector)
        self.assertIn(LEGIBLE, self.browser.each("#summary")[0])
        self.assertIn("1</pre>\\xff\\xc3\n", self.browser.each("pre")[0])
        self.assertEqual(self.browser.each("img, script", "each.tagName"), ["SCRIPT"] * 2)


if __name__ == "__main__":
    if not CHROMIUM or CHROMIUM.startswith("/snap/"):  # a snap has a /tmp of its own
        print("skipped: chromium is not on PATH, or is a snap")
        sys.exit(SKIPPED)
    unittest.main()
