# Each program is built once for each MPI, as FAMILY/FOLDER-NAME, and tested as FAMILY/FOLDER/NAME.
include(CheckCSourceCompiles)
include(CheckLanguage)

set(RMAGUARD_TEST_MPIS "" CACHE STRING "The MPIs to test the back ends on, as NAME=MPICC \
(default: those that they were built with)")

check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
endif()

get_directory_property(options COMPILE_OPTIONS)
list(TRANSFORM options REPLACE "^-W.*-prototypes$" "$<$<COMPILE_LANGUAGE:C>:\\0>")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options}")
# Findings are held to their lines, which tail calls and merged calls would blur.
add_compile_options(-O1 -g)
add_compile_definitions(OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
include_directories(.)

set(CMAKE_REQUIRED_FLAGS -fsanitize=address)
check_c_source_compiles("int main(void) { return 0; }" HAVE_ADDRESS_SANITIZER)
unset(CMAKE_REQUIRED_FLAGS)

file(GLOB declared_programs CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     rules/*.c legal/*.c locks/*.c hybrid/*.c shared/*.c matching/*.c hangs/*.c hangs/*.f90
     arguments/*.c arguments/*.f90 lifetime/*.c lifetime/*.cpp lifetime/*.f90
     harm/*.c harm/*.cpp harm/*.f90 soak/*.c soak/*.cpp faults/*.c faults/*.f90 blame/*.c blame/*.f90
     races/*.c races/*.cpp races/*.f90 memory/*.c memory/*.cpp memory/*.f90
     languages/*.c languages/*.cpp languages/*.f90 languages/*.py)
file(GLOB python_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     preload/*_test.py shared/*_test.py matching/*_test.py hangs/*_test.py
     arguments/*_test.py lifetime/*_test.py faults/*_test.py races/*_test.py
     blame/*_test.py memory/*_test.py harm/*_test.py soak/*_test.py profiling/*_test.py)
file(GLOB folder_extras CONFIGURE_DEPENDS */tests.cmake harm/*.cmake)

add_library(small-stack OBJECT support/small_stack.c)
add_library(nap OBJECT support/nap.c)
add_library(long-nap OBJECT support/nap.c)
target_compile_definitions(long-nap PRIVATE NAP_US=2000 YIELDS_PER_NAP=1)

function(add_python_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m ${ARGN}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77
                       ENVIRONMENT "MPI_TEST_PROGRAMS=${programs}")
  # Valgrind keeps processors busy. Without a cost, CTest would leave these to run alone at the end.
  if(name MATCHES "/memory/" AND NOT name MATCHES "rebuilt$")
    set_tests_properties(${name} PROPERTIES PROCESSORS 3 COST 100)
  endif()
endfunction()

function(why_unbuildable source result)
  set(${result} "" PARENT_SCOPE)
  if(source MATCHES "cpp$" AND NOT CMAKE_CXX_COMPILER)
    set(${result} "no C++ compiler was found" PARENT_SCOPE)
  elseif(source MATCHES "f90$")
    file(STRINGS ${source} lines REGEX "^ *(use mpi|include 'mpif)")
    string(REGEX MATCH "use mpi(_f08)?|include 'mpif.h'" binding "${lines}")
    if(NOT binding IN_LIST fortran_bindings)
      set(${result} "this MPI has no working Fortran compiler for ${binding}" PARENT_SCOPE)
    endif()
  elseif(source MATCHES "address_sanitizer" AND NOT HAVE_ADDRESS_SANITIZER)
    set(${result} "the compiler has no AddressSanitizer" PARENT_SCOPE)
  endif()
endfunction()

function(add_program source)
  string(REGEX REPLACE "(.*/)?(.*)/(.*)\\..*" "\\2-\\3" name ${source})
  set(target ${family}-${name})
  why_unbuildable(${source} reason)
  file(REMOVE ${programs}/${name}.skipped)
  if(reason)
    file(WRITE ${programs}/${name}.skipped ${reason})
  elseif(source MATCHES "f90$")
    add_custom_command(OUTPUT ${programs}/${name} WORKING_DIRECTORY ${programs}
                       DEPENDS ${source} small-stack $<TARGET_OBJECTS:small-stack>
                       COMMAND ${MPIFORT_${family}} -O1 -g -o ${name}
                               ${CMAKE_CURRENT_SOURCE_DIR}/${source} $<TARGET_OBJECTS:small-stack>)
    add_custom_target(${target} ALL DEPENDS ${programs}/${name})
  elseif(NOT source MATCHES "py$")
    add_executable(${target} ${source})
    target_link_libraries(${target} PRIVATE ${family}-support)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                          RUNTIME_OUTPUT_DIRECTORY ${programs})
    # A threaded program that replaces sched_yield gets no proof of a deadlock, false or true.
    file(STRINGS ${source} threads REGEX "THREAD|makecontext")
    if(NOT threads AND NOT source MATCHES "^(hangs|profiling)/")
      target_sources(${target} PRIVATE $<TARGET_OBJECTS:nap>)
    endif()
    if(source MATCHES "address_sanitizer")
      target_compile_options(${target} PRIVATE -fsanitize=address)
      target_link_options(${target} PRIVATE -fsanitize=address)
    endif()
  endif()
endfunction()

# Builds libNAME.so, for a test to preload or open.
function(add_module name source)
  add_library(${family}-${name} MODULE ${source})
  target_link_libraries(${family}-${name} PRIVATE ${ARGN})
  set_target_properties(${family}-${name} PROPERTIES OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${programs} C_VISIBILITY_PRESET default)
endfunction()

# A Fortran module is of use only to the compiler that wrote it.
function(find_fortran_bindings result)
  set(found "")
  foreach(binding "include 'mpif.h'" "use mpi" "use mpi_f08")
    file(WRITE ${programs}/probe.f90 "program probe\n${binding}\nend\n")
    execute_process(COMMAND ${MPIFORT_${family}} -c probe.f90 WORKING_DIRECTORY ${programs}
                    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
    if(status EQUAL 0)
      list(APPEND found "${binding}")
    endif()
  endforeach()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

set(tested_mpis "")
foreach(entry IN LISTS RMAGUARD_TEST_MPIS)
  string(REGEX REPLACE "=.*" "" name ${entry})
  string(REGEX REPLACE "^[^=]*=" "" mpicc ${entry})
  family_of(${mpicc} family)
  if(NOT family)
    message(FATAL_ERROR "RMAGUARD_TEST_MPIS: ${mpicc} is not a working MPI compiler wrapper")
  endif()
  import_mpi(${name} ${family} ${mpicc})
  list(APPEND tested_mpis ${name})
endforeach()
if(NOT tested_mpis)
  set(tested_mpis ${RMAGUARD_MPIS})
endif()

foreach(family IN LISTS tested_mpis)
  if(NOT MPIEXEC_${family})
    message(STATUS "No launcher was found for ${family}, so its MPI tests are left out")
    continue()
  endif()
  set(programs ${CMAKE_CURRENT_BINARY_DIR}/${family})
  set(mpiexec ${MPIEXEC_${family}})
  set(mpicc ${MPICC_${family}})
  set(launcher ${MPI_LAUNCHER_${family}})
  set(abi ${MPI_FAMILY_${family}})
  # Not every wrapper tells a program where its library is.
  get_target_property(library_folders mpi::${family} INTERFACE_LINK_DIRECTORIES)
  string(REPLACE ";" ":" run_path "-Wl,-rpath,${library_folders}")
  configure_file(setup.json.in ${programs}/setup.json)
  list(JOIN declared_programs "\n" sources)
  file(WRITE ${programs}/sources.txt "${sources}\n")
  find_fortran_bindings(fortran_bindings)
  add_executable(${family}-banner support/banner.c)
  target_link_libraries(${family}-banner PRIVATE mpi::${family})
  set_target_properties(${family}-banner PROPERTIES OUTPUT_NAME banner
                        RUNTIME_OUTPUT_DIRECTORY ${programs})

  add_library(${family}-support STATIC support/scenario.c support/window.c support/threads.c
              support/operations.c $<TARGET_OBJECTS:small-stack>
              $<$<STREQUAL:${launcher},mpich>:support/yield.c>)
  target_link_libraries(${family}-support PUBLIC mpi::${family} Threads::Threads ${CMAKE_DL_LIBS})
  target_link_options(${family}-support INTERFACE LINKER:--undefined=stack_limit)
  if(launcher STREQUAL "mpich")
    target_link_options(${family}-support INTERFACE LINKER:--undefined=ucp_worker_progress)
  endif()

  foreach(source IN LISTS declared_programs)
    string(REGEX REPLACE "\\..*" "" name ${source})
    add_program(${source})
    if(source MATCHES "^hangs/") # These jobs mostly sleep.
      add_python_test(${family}/${name} runner --jobs 12 ${programs} ${source})
    elseif(source MATCHES "^(blame|harm|lifetime|faults|races|memory|soak)/") # These mostly wait for their launcher.
      add_python_test(${family}/${name} runner --jobs 3 ${programs} ${source})
    elseif(source MATCHES "^matching/") # These pause to skew their ranks.
      add_python_test(${family}/${name} runner --jobs 2 ${programs} ${source})
    else()
      add_python_test(${family}/${name} runner ${programs} ${source})
    endif()
  endforeach()

  foreach(source IN LISTS python_tests)
    string(REGEX REPLACE "_test\\.py$" "" name ${source})
    string(REPLACE / . module ${name}_test)
    add_python_test(${family}/${name} unittest -v ${module})
    set_tests_properties(${family}/${name} PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skip")
  endforeach()

  foreach(extras IN LISTS folder_extras)
    include(${extras})
  endforeach()

  add_program(preload/subject.c)
  add_program(preload/startups.c)
  add_module(counting-tool preload/counting_tool.c mpi::${family})
  add_module(runtime-tool preload/runtime_tool.c mpi::${family})
  add_module(early-start preload/early_start.c mpi::${family})
endforeach()

add_library(stand-in MODULE preload/stand_in.c)
add_library(unknown-mpi SHARED preload/unknown_mpi.c)
set_target_properties(unknown-mpi PROPERTIES OUTPUT_NAME mpi SOVERSION 99
                      C_VISIBILITY_PRESET default)
add_executable(unknown-program preload/unknown_program.c)
target_link_libraries(unknown-program PRIVATE unknown-mpi)

get_directory_property(all_programs BUILDSYSTEM_TARGETS)
add_custom_target(mpi-tests)
add_dependencies(mpi-tests rmaguard rmaguard-loader ${all_programs})

add_python_test(runner/verdicts unittest -v runner.verdict_test)
add_python_test(runner/every-rule-is-tested unittest -v runner.audit_test)

# The demo and the guide build their own copies; these are for the warnings and the linter.
list(GET RMAGUARD_MPIS 0 family)
set(guide_examples groups.c results.c swap.c threads.c)
list(TRANSFORM guide_examples PREPEND ${PROJECT_SOURCE_DIR}/examples/)
add_library(guide-examples OBJECT ${guide_examples})
target_link_libraries(guide-examples PRIVATE mpi::${family}-headers)
