option(RMAGUARD_AARCH64 "Also cross-compile the shared-memory protocols and run them under qemu" OFF)

set(source_folder ${PROJECT_SOURCE_DIR}/src)
set(protocols_header ${source_folder}/fixups/window/protocols.h)
set(protocol_sources fixups/window/control.c fixups/window/kernels.c)

foreach(name protocols store_order)
  add_unit_test(${name} rmaguard-core)
endforeach()
add_test(NAME weakened/store_order COMMAND store_order_test)
set_tests_properties(weakened/store_order PROPERTIES TIMEOUT 120
  ENVIRONMENT WEAKEN=ACCESS_COMPLETED PASS_REGULAR_EXPRESSION "both ranks missed")
set_tests_properties(unit/store_order weakened/store_order PROPERTIES
  RUN_SERIAL ON SKIP_RETURN_CODE 77)

add_tsan_test(protocols ${protocol_sources})
if(RMAGUARD_TSAN)
  # One test for each ordering in the header: it passes only if relaxing that one makes a race.
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${protocols_header})
  file(READ ${protocols_header} header)
  string(REGEX MATCHALL "ORDER\\([A-Z_]+," orderings "${header}")
  list(TRANSFORM orderings REPLACE "ORDER\\((.*)," "\\1")
  if(NOT orderings)
    message(FATAL_ERROR "No ORDER(NAME, ...) was found in ${protocols_header}")
  endif()
  foreach(ordering IN LISTS orderings)
    add_test(NAME weakened/${ordering} COMMAND setarch -R $<TARGET_FILE:protocols_tsan>)
    set_tests_properties(weakened/${ordering} PROPERTIES TIMEOUT 120
      ENVIRONMENT "WEAKEN=${ordering};TSAN_OPTIONS=halt_on_error=1"
      PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
  endforeach()
endif()

if(RMAGUARD_AARCH64)
  find_program(AARCH64_CC aarch64-linux-gnu-gcc REQUIRED)
  find_program(QEMU_AARCH64 qemu-aarch64 REQUIRED)
  list(TRANSFORM protocol_sources PREPEND ${source_folder}/)
  file(GLOB headers ${source_folder}/fixups/window/*.h *.h)
  get_directory_property(warnings COMPILE_OPTIONS)
  set(program ${CMAKE_CURRENT_BINARY_DIR}/protocols_aarch64)
  add_custom_command(OUTPUT ${program} DEPENDS protocols_test.c ${protocol_sources} ${headers}
    COMMAND ${AARCH64_CC} -O2 -static -pthread -D_GNU_SOURCE ${warnings} -I${source_folder}
            -o ${program} ${CMAKE_CURRENT_SOURCE_DIR}/protocols_test.c ${protocol_sources}
    COMMAND_EXPAND_LISTS)
  add_custom_target(protocols-aarch64 ALL DEPENDS ${program})
  # Without and with the single-instruction atomics of Armv8.1.
  add_test(NAME aarch64/cortex-a53 COMMAND ${QEMU_AARCH64} -cpu cortex-a53 ${program})
  add_test(NAME aarch64/newest COMMAND ${QEMU_AARCH64} -cpu max ${program})
  set_tests_properties(aarch64/cortex-a53 aarch64/newest PROPERTIES TIMEOUT 180)
endif()
