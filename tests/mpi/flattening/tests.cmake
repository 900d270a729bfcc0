# Included for each MPI. The program is one process, which needs no launcher.
set(analysis mpi/job.c mpi/library.c state/types/arrays.c state/types/cache.c
    state/types/contents.c state/types/derived.c state/types/predefined.c)
list(TRANSFORM analysis PREPEND ${PROJECT_SOURCE_DIR}/src/)
add_executable(${family}-against-pack flattening/against_pack.c ${analysis})
target_link_libraries(${family}-against-pack PRIVATE mpi::${family} rmaguard-core)
add_test(NAME ${family}/flattening/against-pack COMMAND ${family}-against-pack 0 20000)
set_tests_properties(${family}/flattening/against-pack PROPERTIES TIMEOUT 120 ENVIRONMENT
  "UCX_TLS=self;OMPI_MCA_btl=self;OMPI_MCA_ess_singleton_isolated=1;OMPI_MCA_oob_tcp_if_include=lo")
