# Included for each MPI.
add_program(faults/jobs/crasher.c)
add_module(failing-unlock faults/jobs/failing_unlock.c mpi::${family})
