foreach(family IN LISTS RMAGUARD_MPIS)
  foreach(source calls.c threads.c ring.c messages.c races.c race_tables.c windows.c growth.c
                 planted.c advised.c ${PROJECT_SOURCE_DIR}/examples/stencil.c)
    get_filename_component(program ${source} NAME_WE)
    add_executable(bench-${program}-${family} ${source})
    target_link_libraries(bench-${program}-${family} PRIVATE mpi::${family} Threads::Threads
                          ${CMAKE_DL_LIBS})
    set_target_properties(bench-${program}-${family} PROPERTIES
      OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/${family})
  endforeach()
  add_executable(bench-stencil-rebuilt-${family} ${PROJECT_SOURCE_DIR}/examples/stencil.c)
  target_compile_options(bench-stencil-rebuilt-${family} PRIVATE -fno-sanitize=all -fsanitize=thread)
  target_link_libraries(bench-stencil-rebuilt-${family} PRIVATE mpi::${family} rmaguard-tsan)
  set_target_properties(bench-stencil-rebuilt-${family} PROPERTIES OUTPUT_NAME stencil-rebuilt
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/${family})
  add_executable(bench-stencil-native-${family} ${PROJECT_SOURCE_DIR}/examples/stencil.c)
  target_link_libraries(bench-stencil-native-${family} PRIVATE mpi::${family})
  set_target_properties(bench-stencil-native-${family} PROPERTIES OUTPUT_NAME stencil-native
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/${family})
  foreach(program planted stencil-native)
    target_compile_options(bench-${program}-${family} PRIVATE -O3 -march=native)
  endforeach()
  foreach(program calls ring messages)
    target_sources(bench-${program}-${family} PRIVATE sides.c rounds.c)
  endforeach()
  foreach(program threads races windows)
    target_sources(bench-${program}-${family} PRIVATE sides.c)
  endforeach()
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bench/${family}/mpiexec.txt CONTENT "${MPIEXEC_${family}}")
endforeach()

if("mpich" IN_LIST RMAGUARD_MPIS)
  add_library(bench-yield MODULE ${PROJECT_SOURCE_DIR}/tests/mpi/support/yield.c)
  target_link_libraries(bench-yield PRIVATE mpi::mpich-headers ${CMAKE_DL_LIBS})
  set_target_properties(bench-yield PROPERTIES
    OUTPUT_NAME yield LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/mpich)
endif()
