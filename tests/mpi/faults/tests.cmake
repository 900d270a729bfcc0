# Included for each MPI.
add_program(faults/jobs/crasher.c)
add_library(${family}-failing-unlock MODULE faults/jobs/failing_unlock.c)
target_link_libraries(${family}-failing-unlock PRIVATE mpi::${family})
set_target_properties(${family}-failing-unlock PROPERTIES OUTPUT_NAME failing-unlock
                      LIBRARY_OUTPUT_DIRECTORY ${programs} C_VISIBILITY_PRESET default)
