# Included for each MPI.
add_program(blame/jobs/callers.c)
add_program(blame/jobs/overloads.cpp)
if(CMAKE_CXX_COMPILER)
  add_executable(${family}-hashtable ${PROJECT_SOURCE_DIR}/examples/hashtable/hashtable.cpp
                 $<$<STREQUAL:${launcher},mpich>:support/yield.c>)
  target_link_libraries(${family}-hashtable PRIVATE mpi::${family} ${CMAKE_DL_LIBS})
  set_target_properties(${family}-hashtable PROPERTIES OUTPUT_NAME hashtable
                        RUNTIME_OUTPUT_DIRECTORY ${programs})
endif()
