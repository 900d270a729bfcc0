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

  set(words "")
  if(RMAGUARD_WRAP_TESTS)
    foreach(word IN ITEMS rmaguard::rmaguard run --enforce "--test=${test_NAME}" ${test_FLAGS} --)
      string(APPEND words " [==[${word}]==]")
    endforeach()
  endif()
  set(is_program TRUE)
  foreach(word IN LISTS test_COMMAND)
    # add_test finds a target's file only for the very first word.
    if(is_program AND TARGET "${word}")
      set(word "$<TARGET_FILE:${word}>")
    endif()
    set(is_program FALSE)
    string(APPEND words " [==[${word}]==]")
  endforeach()

  # Expanding a list would drop its empty words.
  cmake_language(EVAL CODE "add_test(NAME [==[${test_NAME}]==] COMMAND ${words}
                                     WORKING_DIRECTORY [==[${test_WORKING_DIRECTORY}]==])")
  set_property(TEST "${test_NAME}" APPEND PROPERTY ENVIRONMENT "RMAGUARD_TEST=${test_NAME}")
endfunction()
