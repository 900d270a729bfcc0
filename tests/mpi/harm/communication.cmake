# Included for each MPI: the program and the tools of communication_test.py.
add_program(harm/communication/job.c)
add_library(${family}-late-rank MODULE harm/communication/late_rank.c)
target_link_libraries(${family}-late-rank PRIVATE mpi::${family})
set_target_properties(${family}-late-rank PROPERTIES OUTPUT_NAME late-rank
                      LIBRARY_OUTPUT_DIRECTORY ${programs} C_VISIBILITY_PRESET default)
add_library(${family}-slow-daemon MODULE harm/communication/slow_daemon.c)
set_target_properties(${family}-slow-daemon PROPERTIES OUTPUT_NAME slow-daemon
                      LIBRARY_OUTPUT_DIRECTORY ${programs} C_VISIBILITY_PRESET default)
