set(environment TEST_COMMAND=$<TARGET_FILE:rmaguard>)
foreach(family mpich openmpi)
  if(NOT MPIEXEC_${family})
    continue()
  endif()
  add_library(faults-${family} MODULE
    faults/late_data.c faults/lifecycle.c faults/messages.c faults/passive.c
    $<$<STREQUAL:${family},mpich>:${PROJECT_SOURCE_DIR}/tests/mpi/support/yield.c>)
  # Open MPI's constants are symbols. MPICH's shim needs no library, so launchers can load it too.
  target_link_libraries(faults-${family} PRIVATE ${CMAKE_DL_LIBS}
    mpi::${family}$<$<STREQUAL:${family},mpich>:-headers>)
  set_target_properties(faults-${family} PROPERTIES C_VISIBILITY_PRESET default)
  list(APPEND environment TEST_MPIEXEC_${family}=${MPIEXEC_${family}}
       TEST_FAULTS_${family}=$<TARGET_FILE:faults-${family}>)
endforeach()

foreach(name libraries faults launchers supervision)
  add_test(NAME doctor/${name} COMMAND Python3::Interpreter -B test_${name}.py -v
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(doctor/${name} PROPERTIES TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()
