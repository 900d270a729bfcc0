# Included for each MPI: the program that wording_test.py runs.
add_program(arguments/wording/subject.c)
