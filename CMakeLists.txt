cmake_minimum_required(VERSION 3.18)
project(rmaguard VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Checks and repairs MPI one-sided communication in unmodified programs")

# src/os switches and walks stacks, for which it must know the registers.
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "rmaguard runs on x86-64 and AArch64, and not on ${CMAKE_SYSTEM_PROCESSOR}")
endif()

option(RMAGUARD_TESTS "Build the tests and benchmarks, if their dependencies are found" ON)
option(RMAGUARD_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla
                    -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings
                    $<$<BOOL:${RMAGUARD_WERROR}>:-Werror>)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Dependencies)
include(EmbedTexts)
include(FindEachMPI)

add_subdirectory(src)
add_subdirectory(tools/rmaguard)
add_subdirectory(tools/rmaguard/doctor/probes)
include(Install)
include(Packages)

if(RMAGUARD_TESTS)
  enable_testing()
  add_subdirectory(tools/bench)
  add_subdirectory(tests)
endif()
