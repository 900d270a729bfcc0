# add_command_test(NAME FILE VARIABLE=VALUE...) runs test_FILE.py as command/NAME.
function(add_command_test name file)
  add_test(NAME command/${name} COMMAND Python3::Interpreter -B test_${file}.py -v
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set(environment TEST_COMMAND=$<TARGET_FILE:rmaguard> TEST_OTHER_TOOL=$<TARGET_FILE:other-tool>
      ${ARGN})
  set_tests_properties(command/${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE 77
                       ENVIRONMENT "${environment}")
endfunction()

add_library(other-tool MODULE other_tool.c)
add_executable(command-starter starter.c)
add_executable(static-env static_env.c)
target_compile_options(static-env PRIVATE -fno-sanitize=all)
target_link_options(static-env PRIVATE -static -fno-sanitize=all)

add_command_test(man_page man_page)
add_command_test(bounds_page bounds_page)

foreach(file usage report sarif junit html damage run exec signals suppressions suites profile)
  add_command_test(${file} ${file})
endforeach()

if(TARGET rmaguard-sanitized)
  add_command_test(fuzz fuzz TEST_COMMAND=$<TARGET_FILE:rmaguard-sanitized>)
endif()

foreach(family IN LISTS RMAGUARD_MPIS)
  if(NOT MPIEXEC_${family})
    continue()
  endif()
  add_executable(command-job-${family} job.c)
  target_link_libraries(command-job-${family} PRIVATE mpi::${family})
  # Findings are held to their lines.
  target_compile_options(command-job-${family} PRIVATE -O0 -g)
  foreach(file jobs hosts)
    add_command_test(${family}/${file} ${file} TEST_FAMILY=${MPI_LAUNCHER_${family}}
                     TEST_MPIEXEC=${MPIEXEC_${family}} TEST_JOB=$<TARGET_FILE:command-job-${family}>
                     TEST_STARTER=$<TARGET_FILE:command-starter>
                     TEST_STATIC_ENV=$<TARGET_FILE:static-env>)
  endforeach()
endforeach()

# Naming places does not depend on the MPI, so one is enough: Open MPI if it is there, for mpi4py.
set(family openmpi)
if(NOT MPIEXEC_openmpi)
  list(GET RMAGUARD_MPIS 0 family)
endif()
if(MPIEXEC_${family})
  add_command_test(places places TEST_FAMILY=${family} TEST_MPIEXEC=${MPIEXEC_${family}}
                   TEST_JOB=$<TARGET_FILE:command-job-${family}>
                   TEST_MPICC=${MPICC_${family}} TEST_MPIFORT=${MPIFORT_${family}}
                   TEST_CXX_PROGRAM=${PROJECT_BINARY_DIR}/tests/mpi/${family}/languages-names_cxx)
endif()
