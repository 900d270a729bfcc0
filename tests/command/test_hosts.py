"""`run` gets the preload and its options to other hosts, and takes nothing of the user's away."""
import os
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from support import ERRORS, HERE, LIBRARY, OTHER_TOOL, UNCHECKED, CommandTest

FAMILY, JOB = os.environ["TEST_FAMILY"], os.environ["TEST_JOB"]
ON_HOSTS = str(HERE.parent / "mpi" / "on-hosts")
AWKWARD = "a b,c'd\"e$f;g%41"

# One line for each rank: where it is, what is loaded into it, and what it was given.
PROBE = """#!/bin/sh
loaded=$(grep -oE 'lib(rmaguard|other-tool)[.]so' /proc/$$/maps | sort -u | xargs)
echo "$(hostname)|$loaded|$RMAGUARD_FIXUPS|$(ls -d "$RMAGUARD_OUT/run-$RMAGUARD_RUN/..")|$THEIRS"
"""


class Hosts(CommandTest):
    def setUp(self):
        super().setUp()
        self.environment.update(MPIEXEC=os.environ["TEST_MPIEXEC"], UCX_LOG_LEVEL="error")
        self.probe = self.work / "probe"
        self.probe.write_text(PROBE)
        self.probe.chmod(0o755)

    def launcher(self, *options):
        return [ON_HOSTS, *options, FAMILY, "2", "1"]

    def check(self, *flags, other_tool=False, theirs="", in_script=False, program="./probe",
              env=None):
        command = [*self.launcher(), *map(str, flags), program]
        if in_script:
            command = ["sh", "-c", shlex.join(command)]
        result = self.rmaguard("run", "--fixups", "locks, shared", "--out", AWKWARD, *command,
                               env=env)
        run = max((self.work / AWKWARD).iterdir())
        loaded = "libother-tool.so librmaguard.so" if other_tool else "librmaguard.so"
        self.assertEqual(sorted(result.stdout.splitlines()),
                         [f"host{n}|{loaded}|locks, shared|{run}/..|{theirs}" for n in (1, 2)],
                         result.stderr)


class AnyLauncher(Hosts):
    def test_called_from_a_script(self):
        self.check(in_script=True)

    def test_findings_come_back_from_hosts_with_their_own_tmp(self):
        work = self.work / AWKWARD
        work.mkdir()
        hosts = self.launcher("--private-tmp", "--share", LIBRARY.parent.parent,
                              "--share", Path(JOB).parent)
        # MPICH 4.0 often hangs in MPI_Finalize over TCP, so its job does not go that far.
        steps = ["wrong", "abort"] if FAMILY == "mpich" else ["wrong"]
        result = self.rmaguard("run", "--enforce", *hosts, JOB, *steps, cwd=work, status=ERRORS)
        self.assertEqual(result.stderr.count("[op-outside-epoch]"), 1, result.stderr)
        self.assertIn("2 times on ranks 0, 1", result.stderr)
        self.assertEqual(list(work.iterdir()), [])


class Hydra(Hosts):
    def test_the_user_s_preload(self):
        self.check(env={"LD_PRELOAD": OTHER_TOOL}, other_tool=True)
        for flag in ("-genv", "-env"):
            self.check(flag, "LD_PRELOAD", OTHER_TOOL, other_tool=True)
            self.check(flag, f"LD_PRELOAD={OTHER_TOOL}", other_tool=True)

    def test_a_withheld_environment_stays_withheld_but_for_ours(self):
        env = {"THEIRS": "1"}
        self.check("-genvnone", env=env)
        self.check("-genvnone", "-genv", "LD_PRELOAD", OTHER_TOOL, env=env, other_tool=True)
        self.check("-genvlist", "THEIRS", env=env, theirs="1")

    def test_an_environment_withheld_from_one_program(self):
        launcher = self.scratch / "mpiexec"
        launcher.write_text(f'#!/bin/sh\nexec {shlex.join(self.launcher())} "$@"\n')
        launcher.chmod(0o755)
        self.launcher = lambda *options: [str(launcher)]  # type: ignore
        self.check("-envnone", env={"THEIRS": "1"})
        self.check("-envlist", "THEIRS", env={"THEIRS": "1"}, theirs="1")


class OpenMpi(Hosts):
    def test_a_run_inside_another_gets_the_journals_of_all_hosts(self):
        self.rmaguard("run", self.command, "run", "--enforce", *self.launcher(), JOB, "right")

    def agent_parameter(self):
        version = subprocess.check_output([os.environ["TEST_MPIEXEC"], "--version"], text=True)
        if ") 5." in version:
            return "PRTE_MCA_", "--prtemca", "odls_base_exec_agent"
        return "OMPI_MCA_", "--mca", "orte_fork_agent"

    def test_the_user_s_x(self):
        self.check("-x", "THEIRS=1", "-x", f"LD_PRELOAD={OTHER_TOOL}", other_tool=True, theirs="1",
                   in_script=True)
        self.check("-x", "LD_PRELOAD", env={"LD_PRELOAD": OTHER_TOOL}, other_tool=True)

    def test_the_user_s_list_of_variables(self):
        variables = f"THEIRS=1;LD_PRELOAD={OTHER_TOOL}"
        self.check("--mca", "mca_base_env_list", variables, other_tool=True, theirs="1")
        self.check(env={"OMPI_MCA_mca_base_env_list": variables}, other_tool=True, theirs="1")

    def test_the_user_s_tune_file(self):
        (self.work / "tune").write_text("-x THEIRS=1\n")
        self.check("--tune", self.work / "tune", theirs="1", in_script=True)

    def test_the_user_s_agent(self):
        prefix, flag, name = self.agent_parameter()
        agent = f"{shutil.which('env')} THEIRS=1"
        self.check(env={prefix + name: agent}, theirs="1")
        self.check(flag, name, agent, theirs="1", in_script=True)
        self.check(flag, name, agent, "-x", f"LD_PRELOAD={OTHER_TOOL}", theirs="1", other_tool=True)
        (self.scratch / ".openmpi").mkdir()
        (self.scratch / ".openmpi/mca-params.conf").write_text(f"# mine\n{name} = {agent}\n")
        self.check(env={"HOME": str(self.scratch)}, theirs="1")

    def test_the_user_s_agent_in_a_tune_file(self):
        prefix, _, name = self.agent_parameter()
        env, tune = shutil.which("env"), self.work / "tune"
        tune.write_text(f'--mca {name} "{env} THEIRS=1"\n')
        self.check("--tune", tune, theirs="1")
        self.check("--tune", tune, theirs="1", in_script=True)
        self.check("--tune", tune, env={prefix + name: f"{env} THEIRS=2"}, theirs="2",
                   in_script=True)

    def test_a_bare_name_is_found_where_open_mpi_looks(self):
        self.check(program="probe")
        self.probe.rename(self.scratch / "probe")
        self.check("--path", self.scratch, program="probe")

    def test_a_host_without_rmaguard_runs_its_ranks_unchecked(self):
        prefix = self.install("installed")
        ssh = self.scratch / "ssh"
        ssh.write_text(f'''#!/bin/sh
case " $* " in *" host2 "*)
  exec unshare --mount sh -c 'mount -t tmpfs none {prefix} && exec "$@"' sh {ON_HOSTS} "$@"
esac
exec {ON_HOSTS} "$@"
''')
        ssh.chmod(0o755)
        mpiexec = self.scratch / "launch"
        mpiexec.write_text(f'''#!/bin/bash
exec {os.environ["TEST_MPIEXEC"]} "${{@/#{ON_HOSTS.replace("/", "?")}/{ssh}}}"
''')
        mpiexec.chmod(0o755)
        result = self.rmaguard("run", "--enforce", *self.launcher(), JOB, "right", "speak",
                               env={"MPIEXEC": str(mpiexec)}, status=UNCHECKED)
        self.assertEqual(result.stdout, "spoken\n", result.stderr)
        self.assertIn("no journal from rank 1 of 2", result.stderr)

    def test_an_installation_that_cannot_be_an_agent_is_explained(self):
        self.install("my tools")
        self.assertIn("move rmaguard", self.rmaguard("run", *self.launcher(), "true").stderr)


if __name__ == "__main__":
    probe = subprocess.run([ON_HOSTS, "--probe"])
    if probe.returncode:
        sys.exit(probe.returncode)
    unittest.main(defaultTest=["AnyLauncher", "Hydra" if FAMILY == "mpich" else "OpenMpi"])
