set(compilers "")
foreach(family IN LISTS RMAGUARD_MPIS)
  list(APPEND compilers ${MPICC_${family}})
endforeach()

add_test(NAME command/explain
         COMMAND Python3::Interpreter -B test_explain.py $<TARGET_FILE:rmaguard> ${compilers}
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(command/explain PROPERTIES TIMEOUT 120)
