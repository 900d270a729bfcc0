"""Flags, variables, help, and what wrong use gets."""
import unittest

from support import USAGE, CommandTest


class Help(CommandTest):
    def test_help_names_every_command_flag_and_status(self):
        text = self.rmaguard("--help").stdout
        for word in ("run exec report --checks --fixups --enforce --error-exitcode --halt --out "
                     "--verbose --format RMAGUARD_CHECKS 66 67").split():
            self.assertIn(word, text)

    def test_a_command_s_help_has_only_its_own_flags(self):
        self.assertNotIn("--format", self.rmaguard("run", "--help").stdout)
        text = self.rmaguard("report", "-h").stdout
        self.assertIn("--format", text)
        self.assertNotIn("--halt", text)

    def test_version(self):
        self.assertRegex(self.rmaguard("--version").stdout, r"^rmaguard \d+\.\d+\.\d+\n$")


class WrongUse(CommandTest):
    def refused(self, arguments, *words, env=None):
        with self.subTest(arguments=arguments, env=env):
            result = self.rmaguard(*arguments.split(), status=USAGE, env=env)
            self.assertEqual(result.stdout, "")
            for word in words:
                self.assertIn(word, result.stderr)
            self.assertEqual(list(self.work.iterdir()), [])

    def test_what_does_not_exist_is_answered_with_what_does(self):
        self.refused("", "run, exec, report")
        self.refused("check ./app", "'check'", "run, exec, report, explain")
        self.refused("report --format pdf .", "'pdf'", "json, sarif, junit, html")
        self.refused("run --ignore file touch ran", "'--ignore'", "--enforce")
        self.refused("run -n 4 touch ran", "'-n'")
        self.refused("report --halt .", "'--halt'", "--format")

    def test_operands_and_values_are_counted(self):
        for arguments in ("run", "run --enforce --", "exec", "report"):
            self.refused(arguments, "usage: rmaguard")
        self.refused("run --out", "--out needs a value")

    def test_a_bad_value_is_named_with_its_choices(self):
        for command in ("run", "exec"):
            self.refused(f"{command} --checks all touch ran", "--checks", "'all'", "rules, races")
            self.refused(f"{command} --fixups lock touch ran", "--fixups", "locks, shared")
            self.refused(f"{command} --error-exitcode 0 touch ran", "1 to 255")
            self.refused(f"{command} --halt=maybe touch ran", "--halt", "yes/no")
            self.refused(f"{command} touch ran", "RMAGUARD_CHECKS", "rules, races",
                         env={"RMAGUARD_CHECKS": "all"})

    def test_there_must_be_something_to_enforce(self):
        self.refused("run --enforce --checks off touch ran", "--enforce", "--checks off")
        self.refused("exec --checks off touch ran", "--enforce", env={"RMAGUARD_ENFORCE": "on"})


class Settings(CommandTest):
    def test_flags_override_variables(self):
        variables = {"RMAGUARD_CHECKS": "races", "RMAGUARD_FIXUPS": "locks",
                     "RMAGUARD_ENFORCE": "yes"}
        for command in ("run", "exec"):
            result = self.rmaguard(command, "--checks", "off", "--enforce=no", "--halt", "printenv",
                                   *variables, "RMAGUARD_HALT", env=variables)
            self.assertEqual(result.stdout.split(), ["off", "locks", "no", "1"])

    def test_lists_may_be_repeated(self):
        said = self.rmaguard("run", "--severity", "op-*=note", "--severity=race-rma=warning",
                             "printenv", "RMAGUARD_SEVERITY")
        self.assertEqual(said.stdout, "op-*=note,race-rma=warning\n")

    def test_a_flag_is_not_taken_for_a_missing_value(self):
        said = self.rmaguard("run", "--out", "--enforce", "true", status=USAGE)
        self.assertIn("--out needs a value, but is followed by --enforce", said.stderr)

    def test_flags_end_at_the_command(self):
        for dashes in ("", "--"):
            result = self.rmaguard("run", *dashes.split(), "printf", "%s,", "--enforce", "--", "",
                                   "a b")
            self.assertEqual(result.stdout, "--enforce,--,,a b,")

    def test_an_unknown_variable_draws_one_warning(self):
        result = self.rmaguard("run", self.command, "exec", "true", env={"RMAGUARD_ENFORSE": "1"})
        self.assertEqual(result.stderr.count("RMAGUARD_ENFORSE"), 1)
        self.assertIn("did you mean RMAGUARD_ENFORCE", result.stderr)


if __name__ == "__main__":
    unittest.main()
