# Neither the prober nor the probes are linked to an MPI: they use the launcher's. The probes are
# named like the back ends, since the same code chooses among them.
set(folder ${PROJECT_BINARY_DIR}/lib/rmaguard/doctor)
set(command ${PROJECT_SOURCE_DIR}/tools/rmaguard)

add_library(probe-records STATIC records.c ${PROJECT_SOURCE_DIR}/src/os/modules.c
  ${PROJECT_SOURCE_DIR}/src/os/objects.c)
target_include_directories(probe-records PUBLIC .)
target_link_libraries(probe-records PUBLIC rmaguard-common ${CMAKE_DL_LIBS})

add_executable(prober prober/main.c prober/search.c ${PROJECT_SOURCE_DIR}/src/preload/families.c
  ${command}/allocate.c ${command}/launch/environment.c ${command}/launch/preload.c
  ${command}/doctor/processes.c)
target_include_directories(prober PRIVATE ${command})
target_compile_definitions(prober PRIVATE LIBRARY_ARCHITECTURE="${CMAKE_LIBRARY_ARCHITECTURE}")
target_link_libraries(prober PRIVATE probe-records)
set_target_properties(prober PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})

foreach(family IN LISTS RMAGUARD_MPIS)
  add_library(probes-${family} MODULE
    harness/main.c harness/payload.c harness/probe.c harness/segments.c harness/heartbeat.c
    harness/platform.c
    across_hosts.c atomics.c messages.c ordering.c placement.c progress.c pscw.c threads.c)
  target_link_libraries(probes-${family} PRIVATE
    probe-records mpi::${family}-headers Threads::Threads)
  set_target_properties(probes-${family} PROPERTIES
    PREFIX "" OUTPUT_NAME backend-${family} LIBRARY_OUTPUT_DIRECTORY ${folder})
  add_dependencies(prober probes-${family})
endforeach()
add_dependencies(rmaguard prober)
