# Included for each MPI.
add_program(harm/resources/user.c)

# A sample of what tests/mpi/sweep does for every legal scenario.
foreach(source rules/operations.c legal/threads.c)
  string(REGEX REPLACE "/(.*)\\.c" "-\\1" name ${source})
  add_python_test(${family}/harm/small_stack/${name} runner --stack 32 --jobs 3
                  ${programs} ${source})
endforeach()
add_python_test(${family}/harm/small_shm runner --checks races --shm 64 --jobs 3
                ${programs} legal/epochs.c)
