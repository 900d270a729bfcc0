"""What is left of a store to another host in a program with no handler of its own."""
import json
import re

from preload import SETUP, PreloadTest
from runner.declarations import Run
from runner.launch import execute

from . import guarded, subject


class RemoteStore(PreloadTest):
    def test_the_finding_outlives_the_crash(self) -> None:
        job = guarded(Run(ranks=4, hosts=2), subject("store_to_another_host", "shared"))
        outcome = execute(job, self.folder)
        self.assertNotEqual(outcome.status, 0, outcome)
        self.assertRegex(outcome.stdout + outcome.stderr, "Segmentation fault|EXIT CODE: 11")

        report = execute([SETUP.command, "report", "--format", "json", "out"], self.folder)
        errors = [each for each in json.loads(report.stdout)["findings"]
                  if each["severity"] == "error"]
        self.assertEqual([each["rule"] for each in errors], ["shared-remote-access"], outcome)
        access, *others = errors[0]["sites"]
        self.assertEqual([access[key] for key in ("role", "call", "rank", "function")],
                         ["access", None, 3, "store_to_another_host"])
        self.assertIn("MPI_Win_shared_query", [site["call"] for site in others])
        self.assertIn("MPI_Comm_split_type", errors[0]["hint"])
        hosts = dict(re.findall(r"^(rank [13]) is on (\S+)", outcome.stdout, re.MULTILINE))
        self.assertEqual(len(hosts), 2, outcome)
        for words in *hosts, *hosts.values():
            self.assertIn(words, errors[0]["message"])
