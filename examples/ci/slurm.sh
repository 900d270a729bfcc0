#!/usr/bin/env bash
#SBATCH --job-name=rmaguard
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --time=00:10:00
#
# usage: sbatch slurm.sh PROGRAM [ARGUMENT...]
#
# Every node must see rmaguard and the working directory at the same paths. The job ends with 66
# for an error, 67 if a rank went unchecked, and otherwise the program's own status.
set -u
reports=$PWD/rmaguard-$SLURM_JOB_ID

# `exec` preloads the ranks even where srun does not export the environment.
rmaguard=$(command -v rmaguard) || { echo "rmaguard is not on the PATH" >&2; exit 2; }
srun --kill-on-bad-exit "$rmaguard" exec --out "$reports" -- "$@"
program_status=$?

"$rmaguard" report --enforce "$reports" || exit
exit "$program_status"
