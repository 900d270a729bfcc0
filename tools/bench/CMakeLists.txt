foreach(family IN LISTS RMAGUARD_MPIS)
  foreach(source calls.c threads.c ${PROJECT_SOURCE_DIR}/examples/stencil.c)
    get_filename_component(program ${source} NAME_WE)
    add_executable(bench-${program}-${family} ${source})
    target_link_libraries(bench-${program}-${family} PRIVATE mpi::${family} Threads::Threads
                          ${CMAKE_DL_LIBS})
    set_target_properties(bench-${program}-${family} PROPERTIES
      OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/${family})
  endforeach()
  target_sources(bench-calls-${family} PRIVATE sides.c)
  target_sources(bench-threads-${family} PRIVATE sides.c)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bench/${family}/mpiexec.txt CONTENT "${MPIEXEC_${family}}")
endforeach()
