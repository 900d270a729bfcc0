# CMake's FindMPI finds one MPI; rmaguard wants one of each family. This asks each compiler wrapper.
#
# Sets RMAGUARD_MPIS to the families found (mpich, openmpi), and for each family:
#   mpi::FAMILY, mpi::FAMILY-headers     targets
#   MPICC_FAMILY, MPIEXEC_FAMILY, MPICXX_FAMILY, MPIFORT_FAMILY     programs; the last three may be missing

set(RMAGUARD_MPICC "" CACHE STRING
    "The MPI C compiler wrappers to build back ends for (default: mpicc, mpicc.mpich, mpicc.openmpi)")

function(family_of mpicc result)
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/mpi-family.c)
  file(WRITE ${probe} "#include <mpi.h>\n")
  execute_process(COMMAND ${mpicc} -E -dM ${probe} OUTPUT_VARIABLE macros ERROR_QUIET)
  if(macros MATCHES "#define OPEN_MPI ")
    set(${result} openmpi PARENT_SCOPE)
  elseif(macros MATCHES "#define MPICH_NUMVERSION ")
    set(${result} mpich PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()

function(import_mpi family mpicc)
  execute_process(COMMAND ${mpicc} -show OUTPUT_VARIABLE command)
  separate_arguments(words UNIX_COMMAND "${command}")
  add_library(mpi::${family}-headers INTERFACE IMPORTED)
  add_library(mpi::${family} INTERFACE IMPORTED)
  target_link_libraries(mpi::${family} INTERFACE mpi::${family}-headers)
  foreach(word IN LISTS words)
    if(word MATCHES "^-I(.+)")
      if(IS_DIRECTORY ${CMAKE_MATCH_1})
        target_include_directories(mpi::${family}-headers INTERFACE ${CMAKE_MATCH_1})
      endif()
    elseif(word MATCHES "^-L(.+)")
      target_link_directories(mpi::${family} INTERFACE ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-l(.+)")
      target_link_libraries(mpi::${family} INTERFACE ${CMAKE_MATCH_1})
    endif()
  endforeach()

  get_filename_component(folder ${mpicc} DIRECTORY)
  get_filename_component(suffix ${mpicc} LAST_EXT)
  set(MPICC_${family} ${mpicc} PARENT_SCOPE)
  foreach(program mpiexec mpicxx mpifort)
    string(TOUPPER ${program} variable)
    find_program(${variable}_${family} ${program}${suffix} PATHS ${folder} NO_DEFAULT_PATH)
  endforeach()
endfunction()

set(candidates ${RMAGUARD_MPICC})
if(NOT candidates)
  # Plain mpicc is the one that a loaded module provides, so it comes before the system's own.
  set(candidates mpicc mpicc.mpich mpicc.openmpi)
endif()

set(RMAGUARD_MPIS "")
foreach(candidate IN LISTS candidates)
  unset(mpicc CACHE)
  unset(mpicc)
  find_program(mpicc ${candidate})
  set(family "")
  if(mpicc)
    family_of(${mpicc} family)
  endif()
  if(NOT family AND RMAGUARD_MPICC)
    message(FATAL_ERROR "RMAGUARD_MPICC: ${candidate} is not a working MPICH or Open MPI wrapper")
  endif()
  if(NOT family OR family IN_LIST RMAGUARD_MPIS)
    continue()
  endif()
  # Debian's alternatives can point mpicc and mpiexec at different families.
  if(EXISTS ${mpicc}.${family})
    set(mpicc ${mpicc}.${family})
  endif()
  import_mpi(${family} ${mpicc})
  list(APPEND RMAGUARD_MPIS ${family})
  message(STATUS "Back end for ${family}: ${mpicc}")
endforeach()
unset(mpicc CACHE)

if(NOT RMAGUARD_MPIS)
  message(FATAL_ERROR "No MPI was found. Put mpicc on the PATH, or set RMAGUARD_MPICC. "
                      "On Debian or Ubuntu: apt-get install libmpich-dev or libopenmpi-dev")
endif()
