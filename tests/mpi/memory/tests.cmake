# Included for each MPI. The programs run under the engine as they are; these are other builds.
target_compile_options(${family}-memory-openmp PRIVATE -fopenmp)
target_link_options(${family}-memory-openmp PRIVATE -fopenmp)
if(NOT launcher STREQUAL mpich) # Valgrind makes each job slow, and these do not depend on the MPI.
  return()
endif()
if(CMAKE_C_FLAGS MATCHES "-fsanitize") # Their runtime would take the place of the build's.
  return()
endif()

# Built by hand, since the compiler may not be the project's.
function(add_memory_variant name variant compiler)
  cmake_parse_arguments(PARSE_ARGV 3 "" "" "" "COMPILE;LINK")
  string(REGEX MATCH "[^/]+/[^/]+$" built_as memory/${name}) # after its folder, as the runner expects
  string(REPLACE / - built_as ${built_as}-${variant})
  set(program ${programs}/${built_as})
  set(wrapper ${CMAKE_COMMAND} -E env MPICH_CC=${compiler} ${mpicc})
  add_custom_command(OUTPUT ${program} VERBATIM
    DEPENDS memory/${name}.c memory/common/accesses.h ${family}-support rmaguard-tsan
    COMMAND ${wrapper} -g -fopenmp ${_COMPILE} -I${CMAKE_CURRENT_SOURCE_DIR} -c -o ${program}.o
            ${CMAKE_CURRENT_SOURCE_DIR}/memory/${name}.c
    COMMAND ${wrapper} -fopenmp -o ${program} ${program}.o $<TARGET_FILE:${family}-support>
            -Wl,--undefined=ucp_worker_progress ${run_path} ${_LINK})
  add_custom_target(${family}-${built_as} ALL DEPENDS ${program})
  add_python_test(${family}/memory/${name}-${variant} runner --jobs 2 --variant ${variant}
                  ${programs} memory/${name}.c)
endfunction()

set(with_our_runtime -L$<TARGET_FILE_DIR:rmaguard-tsan> -Wl,-rpath,$<TARGET_FILE_DIR:rmaguard-tsan>
    -lrmaguard-tsan)
find_program(CLANG clang)
foreach(name bounds buffers flags windows shared threads openmp)
  add_memory_variant(${name} gcc-rebuilt gcc COMPILE -O0 -fsanitize=thread LINK -fsanitize=thread)
  if(CLANG)
    add_memory_variant(${name} clang-rebuilt ${CLANG} COMPILE -O2 -fsanitize=thread
                       LINK ${with_our_runtime})
  endif()
endforeach()
foreach(name annotations limits)
  add_memory_variant(sanitized/${name} gcc-rebuilt gcc COMPILE -O0 -fsanitize=thread
                     LINK -fsanitize=thread)
endforeach()
if(CLANG)
  add_memory_variant(openmp clang ${CLANG} COMPILE -O2 -gdwarf-4)
endif()
