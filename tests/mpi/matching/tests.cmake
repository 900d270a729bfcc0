# Included for each MPI: the program that random_schedules_test.py runs.
add_program(matching/random/schedules.c)
target_sources(${family}-random-schedules PRIVATE matching/random/schedule.c
               shared/model/random.c)
