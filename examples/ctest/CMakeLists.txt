cmake_minimum_required(VERSION 3.18)
project(ring LANGUAGES C)

find_package(MPI REQUIRED COMPONENTS C)
find_package(rmaguard 0.1 REQUIRED)

add_executable(ring ring.c)
target_link_libraries(ring PRIVATE MPI::MPI_C)

enable_testing()
rmaguard_add_test(NAME ring
                  COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2 $<TARGET_FILE:ring>)
