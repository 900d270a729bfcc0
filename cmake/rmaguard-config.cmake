# What find_package(rmaguard) gives: the command as rmaguard::rmaguard, and rmaguard_add_test.
include("${CMAKE_CURRENT_LIST_DIR}/rmaguard-targets.cmake")

option(RMAGUARD_WRAP_TESTS "Run each test under an rmaguard of its own; OFF if one runs ctest" ON)

# rmaguard_add_test(NAME name [FLAGS flag...] [WORKING_DIRECTORY folder] COMMAND word...)
#
# Like add_test, with the command under `rmaguard run --enforce`.
function(rmaguard_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 test "" "NAME;WORKING_DIRECTORY" "FLAGS;COMMAND")
  if(NOT DEFINED test_NAME OR NOT DEFINED test_COMMAND OR DEFINED test_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: rmaguard_add_test(NAME name [FLAGS flag...] "
                        "[WORKING_DIRECTORY folder] COMMAND word...)")
  endif()
  if(NOT DEFINED test_WORKING_DIRECTORY)
    set(test_WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  # add_test finds a target's file only for the very first word.
  list(GET test_COMMAND 0 program)
  if(TARGET "${program}")
    string(LENGTH "${program}" length)
    string(SUBSTRING "${test_COMMAND}" ${length} -1 arguments)
    set(test_COMMAND "$<TARGET_FILE:${program}>${arguments}")
  endif()

  set(wrapper "")
  if(RMAGUARD_WRAP_TESTS)
    set(wrapper rmaguard::rmaguard run --enforce ${test_FLAGS} --)
  endif()
  add_test(NAME "${test_NAME}" COMMAND ${wrapper} ${test_COMMAND}
           WORKING_DIRECTORY "${test_WORKING_DIRECTORY}")
endfunction()
