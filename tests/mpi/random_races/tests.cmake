# Included for each MPI. The test compiles its programs itself, and links them with this harness.
add_library(${family}-random-races STATIC random_races/harness.c
            $<$<STREQUAL:${launcher},mpich>:support/yield.c>)
target_link_libraries(${family}-random-races PRIVATE mpi::${family})
set_target_properties(${family}-random-races PROPERTIES OUTPUT_NAME random-races
                      ARCHIVE_OUTPUT_DIRECTORY ${programs})
add_python_test(${family}/random_races/one-host random_races --threads ${programs})
if(HAVE_ADDRESS_SANITIZER) # A compiler that has one has the other.
  add_python_test(${family}/random_races/memory random_races --memory ${programs})
endif()
add_python_test(${family}/random_races/two-hosts random_races --hosts 2 ${programs})
