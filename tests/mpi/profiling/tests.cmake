# Included for each MPI.
add_program(profiling/jobs/delays.c)
add_program(profiling/jobs/spinners.c)
