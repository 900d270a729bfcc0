# Included for each MPI: the libraries that release memory, and the builds for linking_test.py.
if(NOT TARGET test-releaser)
  add_library(test-releaser SHARED lifetime/common/releaser.c)
  add_library(test-plugin MODULE lifetime/jobs/plugin.c)
  add_library(test-allocator SHARED lifetime/jobs/allocator.c)
  add_library(test-allocator-sizeless SHARED lifetime/jobs/allocator.c)
  target_compile_definitions(test-allocator PRIVATE TELLS_SIZES)
  set_target_properties(test-allocator test-allocator-sizeless PROPERTIES
                        C_VISIBILITY_PRESET default COMPILE_FLAGS -fno-builtin)
endif()
target_link_libraries(${family}-lifetime-released PRIVATE test-releaser)
target_sources(${family}-lifetime-completed_requests PRIVATE hangs/common/completing.c)

function(add_linked_program program linking)
  cmake_parse_arguments(PARSE_ARGV 2 with "" "" "COMPILE;LINK")
  set(target ${family}-${program}-${linking})
  add_executable(${target} lifetime/jobs/${program}.c)
  target_compile_options(${target} PRIVATE ${with_COMPILE})
  target_link_libraries(${target} PRIVATE ${with_LINK} test-releaser ${family}-support)
  # Or CMake's -fPIE would be there whatever the options say.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE OFF
                        OUTPUT_NAME ${program}-${linking} RUNTIME_OUTPUT_DIRECTORY ${programs})
endfunction()

foreach(program releases address)
  add_linked_program(${program} lazy COMPILE -fPIE LINK -pie -Wl,-z,lazy)
  add_linked_program(${program} now COMPILE -fPIE LINK -pie -Wl,-z,now,-z,relro)
  add_linked_program(${program} no-plt COMPILE -fPIE -fno-plt LINK -pie -Wl,-z,relro)
  add_linked_program(${program} no-pie COMPILE -fno-pie LINK -no-pie -Wl,-z,lazy)
endforeach()
foreach(program releases deep_binding)
  add_linked_program(${program} allocator COMPILE -fPIE LINK -pie -Wl,--no-as-needed test-allocator)
endforeach()
