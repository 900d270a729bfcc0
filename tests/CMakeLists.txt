find_path(cmocka_INCLUDE_DIR cmocka.h)
find_library(cmocka_LIBRARY cmocka)
find_package(Python3 COMPONENTS Interpreter)
if(NOT cmocka_INCLUDE_DIR OR NOT cmocka_LIBRARY OR NOT Python3_FOUND)
  message(STATUS "Tests need cmocka and Python 3, and are left out; tools/test installs both")
  return()
endif()

# add_unit_test(NAME LIBRARY...) builds NAME_test.c and runs it as unit/NAME.
function(add_unit_test name)
  add_executable(${name}_test ${name}_test.c)
  target_include_directories(${name}_test PRIVATE ${cmocka_INCLUDE_DIR})
  target_link_libraries(${name}_test PRIVATE ${ARGN} ${cmocka_LIBRARY})
  add_test(NAME unit/${name} COMMAND ${name}_test)
  set_tests_properties(unit/${name} PROPERTIES TIMEOUT 120)
endfunction()

add_subdirectory(unit)
add_subdirectory(protocols)
add_subdirectory(command)
add_subdirectory(doctor)
add_subdirectory(explain)
add_subdirectory(mpi)

add_test(NAME guide COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/guide/test_guide.py)
add_test(NAME slurm COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/slurm/with-slurm ${Python3_EXECUTABLE} -B
         ${CMAKE_CURRENT_SOURCE_DIR}/slurm/test_slurm.py)
set_tests_properties(guide slurm PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77
                     ENVIRONMENT TEST_COMMAND=$<TARGET_FILE:rmaguard>)

add_test(NAME layout COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/layout/test_layout.py)
set_tests_properties(layout PROPERTIES TIMEOUT 120 ENVIRONMENT BUILD_DIR=${PROJECT_BINARY_DIR})
