# Included for each MPI: the program and the tools of communication_test.py.
add_program(harm/communication/job.c)
add_module(late-rank harm/communication/late_rank.c mpi::${family})
add_module(slow-daemon harm/communication/slow_daemon.c)
