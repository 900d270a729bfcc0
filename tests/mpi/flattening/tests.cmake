# Included for each MPI. Each program is one process, which needs no launcher.
set(analysis mpi/job.c mpi/library.c state/types/cache.c
    state/types/contents.c state/types/derived.c state/types/predefined.c)
list(TRANSFORM analysis PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_library(${family}-type-analysis OBJECT flattening/start.c ${analysis})
target_link_libraries(${family}-type-analysis PUBLIC mpi::${family} rmaguard-core)

# add_seeded_test(NAME SEEDS SOURCE...)
function(add_seeded_test name seeds)
  add_executable(${family}-${name} ${ARGN})
  target_link_libraries(${family}-${name} PRIVATE ${family}-type-analysis)
  add_test(NAME ${family}/flattening/${name} COMMAND ${family}-${name} 0 ${seeds})
  set_tests_properties(${family}/flattening/${name} PROPERTIES TIMEOUT 120 ENVIRONMENT
    "UCX_TLS=self;OMPI_MCA_btl=self;OMPI_MCA_ess_singleton_isolated=1;OMPI_MCA_oob_tcp_if_include=lo")
endfunction()

add_seeded_test(against-pack 20000 flattening/against_pack.c)
add_seeded_test(fast-paths 1000000 flattening/fast_paths.c
                ${PROJECT_SOURCE_DIR}/src/checker/arguments/operation.c)
target_link_options(${family}-fast-paths PRIVATE LINKER:--wrap=report_finding)
