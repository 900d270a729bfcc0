# Included for each MPI.
add_program(harm/resources/user.c)
add_program(harm/resources/host.c)
set_target_properties(${family}-resources-host PROPERTIES ENABLE_EXPORTS ON)
add_module(resources-plugin harm/resources/plugin.c mpi::${family})

# A sample of what tests/mpi/sweep does for every legal scenario.
foreach(source rules/operations.c legal/threads.c)
  string(REGEX REPLACE "/(.*)\\.c" "-\\1" name ${source})
  add_python_test(${family}/harm/small_stack/${name} runner --stack 32 --jobs 3
                  ${programs} ${source})
endforeach()
add_python_test(${family}/harm/small_shm runner --checks races --shm 64 --jobs 3
                ${programs} legal/epochs.c)
