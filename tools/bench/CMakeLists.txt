foreach(family IN LISTS RMAGUARD_MPIS)
  foreach(program calls threads)
    add_executable(bench-${program}-${family} ${program}.c)
    target_link_libraries(bench-${program}-${family} PRIVATE mpi::${family} Threads::Threads)
    set_target_properties(bench-${program}-${family} PROPERTIES
      OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/${family})
  endforeach()
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bench/${family}/mpiexec.txt CONTENT "${MPIEXEC_${family}}")
endforeach()
