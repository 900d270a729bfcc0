# Included for each MPI.
add_program(faults/jobs/crasher.c)
