# Included for each MPI: the program and the tool of communication_test.py.
add_program(harm/communication/job.c)
add_library(${family}-late-rank MODULE harm/communication/late_rank.c)
target_link_libraries(${family}-late-rank PRIVATE mpi::${family})
set_target_properties(${family}-late-rank PROPERTIES OUTPUT_NAME late-rank
                      LIBRARY_OUTPUT_DIRECTORY ${programs} C_VISIBILITY_PRESET default)
