option(RMAGUARD_TSAN "Also run the threaded unit tests under ThreadSanitizer" OFF)

# add_tsan_test(NAME SOURCE...) builds NAME_test.c and those files of src/ with ThreadSanitizer.
function(add_tsan_test name)
  if(NOT RMAGUARD_TSAN)
    return()
  endif()
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_executable(${name}_tsan ${name}_test.c ${ARGN})
  target_include_directories(${name}_tsan PRIVATE ${PROJECT_SOURCE_DIR}/src ${cmocka_INCLUDE_DIR})
  target_compile_options(${name}_tsan PRIVATE -fsanitize=thread)
  target_link_options(${name}_tsan PRIVATE -fsanitize=thread)
  target_link_libraries(${name}_tsan PRIVATE deps::uthash ${cmocka_LIBRARY} Threads::Threads)
  # Older runtimes cannot start under the address randomisation of newer kernels.
  add_test(NAME tsan/${name} COMMAND setarch -R $<TARGET_FILE:${name}_tsan>)
  set_tests_properties(tsan/${name} PROPERTIES TIMEOUT 180 ENVIRONMENT TSAN_OPTIONS=halt_on_error=1)
endfunction()

file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.c)
list(TRANSFORM names REPLACE "_test\\.c$" "")
foreach(name IN LISTS names)
  # Some of base needs the core's thread-local variables.
  add_unit_test(${name} rmaguard-core rmaguard-base rmaguard-core)
endforeach()
target_compile_definitions(known_faults_test PRIVATE DOCS="${PROJECT_SOURCE_DIR}/docs")

add_tsan_test(serialiser os/biased_lock.c util/sparse_array.c
  os/thread.c state/activity.c state/thread_level.c state/locks.c
  preload/thread_locals.c fixups/locks/serialiser.c fixups/locks/admission.c)
add_tsan_test(handle_map util/handle_map.c)
add_tsan_test(biased_lock os/biased_lock.c os/thread.c preload/thread_locals.c)
