# CMake's FindMPI finds one MPI; rmaguard wants one of each ABI. This asks each compiler wrapper.
#
# Sets RMAGUARD_MPIS to the names of the back ends to build. A name is the family (mpich, openmpi,
# or abi for the standard ABI of MPI 5), or FAMILY-SONAME for a library with a soname of its own.

set(RMAGUARD_MPICC "" CACHE STRING "The MPI C compiler wrappers to build back ends for \
(default: mpicc, mpicc.mpich, mpicc.openmpi, mpicc_abi)")

# The same as in src/os/module_kinds.h.
set(usual_soname_abi "^libmpi_abi\\.so\\.1")
set(usual_soname_mpich "^libmpi.*\\.so\\.12|^libmpi\\.so\\.0")
set(usual_soname_openmpi "^libmpi\\.so\\.40")

set(mpi_probe ${PROJECT_BINARY_DIR}/CMakeFiles/mpi-probe)
file(WRITE ${mpi_probe}.c
     "#include <mpi.h>\nvoid (*mark)(void) = (void (*)(void))PMPI_Group_translate_ranks;\n")

function(family_of mpicc result)
  execute_process(COMMAND ${mpicc} -E -dM ${mpi_probe}.c OUTPUT_VARIABLE macros ERROR_QUIET)
  if(macros MATCHES "#define MPI_ABI_VERSION 1\n")
    set(${result} abi PARENT_SCOPE)
  elseif(macros MATCHES "#define OPEN_MPI ")
    set(${result} openmpi PARENT_SCOPE)
  elseif(macros MATCHES "#define MPICH_NUMVERSION ")
    set(${result} mpich PARENT_SCOPE)
  else()
    set(${result} "" PARENT_SCOPE)
  endif()
endfunction()

# The linker tells which of the wrapper's libraries is the MPI.
function(backend_name_of mpicc family result)
  set(${result} ${family} PARENT_SCOPE)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C ${mpicc} -shared -fPIC ${mpi_probe}.c
                          -o ${mpi_probe}.so -Wl,--trace-symbol=PMPI_Group_translate_ranks
                  OUTPUT_VARIABLE trace ERROR_VARIABLE trace)
  if(NOT trace MATCHES "([^ \n]+): (shared )?definition of")
    return()
  endif()
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${CMAKE_MATCH_1} OUTPUT_VARIABLE headers ERROR_QUIET)
  if(headers MATCHES "SONAME +([^\n]+)")
    set(soname ${CMAKE_MATCH_1})
    if(NOT soname MATCHES "${usual_soname_${family}}")
      set(${result} ${family}-${soname} PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Makes the targets mpi::NAME and mpi::NAME-headers, and sets MPI_FAMILY_NAME, MPICC_NAME, and if
# they exist MPIEXEC_NAME and MPIFORT_NAME. MPI_LAUNCHER_NAME is mpich or openmpi.
function(import_mpi name family mpicc)
  execute_process(COMMAND ${mpicc} -show OUTPUT_VARIABLE command RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${mpicc} -show failed, so its flags are not known")
  endif()
  separate_arguments(words UNIX_COMMAND "${command}")
  add_library(mpi::${name}-headers INTERFACE IMPORTED)
  add_library(mpi::${name} INTERFACE IMPORTED)
  target_link_libraries(mpi::${name} INTERFACE mpi::${name}-headers)
  foreach(word IN LISTS words)
    if(word MATCHES "^-I(.+)")
      if(IS_DIRECTORY ${CMAKE_MATCH_1})
        target_include_directories(mpi::${name}-headers INTERFACE ${CMAKE_MATCH_1})
      endif()
    elseif(word MATCHES "^-D((I_)?MPI.+)")
      target_compile_definitions(mpi::${name}-headers INTERFACE ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-L(.+)")
      target_link_directories(mpi::${name} INTERFACE ${CMAKE_MATCH_1})
    elseif(word MATCHES "^-l(.+)")
      target_link_libraries(mpi::${name} INTERFACE ${CMAKE_MATCH_1})
    endif()
  endforeach()

  get_filename_component(folder ${mpicc} DIRECTORY)
  get_filename_component(suffix ${mpicc} LAST_EXT)
  find_program(MPIEXEC_${name} mpiexec${suffix} PATHS ${folder} NO_DEFAULT_PATH)
  if(family STREQUAL abi)
    set(suffix _abi${suffix})
  endif()
  find_program(MPIFORT_${name} mpifort${suffix} PATHS ${folder} NO_DEFAULT_PATH)

  set(launcher ${family})
  if(family STREQUAL abi)
    set(launcher mpich)
    if(EXISTS ${folder}/ompi_info)
      set(launcher openmpi)
    endif()
  endif()
  set(MPI_LAUNCHER_${name} ${launcher} PARENT_SCOPE)
  set(MPI_FAMILY_${name} ${family} PARENT_SCOPE)
  set(MPICC_${name} ${mpicc} PARENT_SCOPE)
endfunction()

set(candidates ${RMAGUARD_MPICC})
if(NOT candidates)
  # Plain mpicc is the one that a loaded module provides, so it comes before the system's own.
  set(candidates mpicc mpicc.mpich mpicc.openmpi mpicc_abi)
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
    message(FATAL_ERROR "RMAGUARD_MPICC: ${candidate} is not a working compiler wrapper of MPICH, "
                        "Open MPI, a library derived from them, or the standard ABI")
  endif()
  if(NOT family)
    continue()
  endif()
  backend_name_of(${mpicc} ${family} backend)
  if(backend IN_LIST RMAGUARD_MPIS)
    continue()
  endif()
  # Debian's alternatives can point mpicc and mpiexec at different families.
  if(EXISTS ${mpicc}.${family})
    set(mpicc ${mpicc}.${family})
  endif()
  import_mpi(${backend} ${family} ${mpicc})
  list(APPEND RMAGUARD_MPIS ${backend})
  message(STATUS "Back end for ${backend}: ${mpicc}")
endforeach()
unset(mpicc CACHE)

if(NOT RMAGUARD_MPIS)
  message(FATAL_ERROR "No MPI was found. Put mpicc on the PATH, or set RMAGUARD_MPICC. "
                      "On Debian or Ubuntu: apt-get install libmpich-dev or libopenmpi-dev")
endif()
