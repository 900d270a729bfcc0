# The sources of loads and stores for `--checks memory`. Each is listed in the global property
# RMAGUARD_FEEDS if it goes into lib/rmaguard.
function(add_tsan_library target)
  add_library(${target} SHARED recorder.c tsan/annotations.c tsan/entry_points.c ${ARGN})
  target_include_directories(${target} PRIVATE ..)
  target_link_libraries(${target} PRIVATE atomic ${CMAKE_DL_LIBS})
  target_link_options(${target} PRIVATE LINKER:-z,nodelete,-z,defs)
  # They are meant for code with the sanitizer's calls, and must make none themselves.
  target_compile_options(${target} PRIVATE -fno-sanitize=all)
  add_dependencies(rmaguard-loader ${target})
endfunction()

add_tsan_library(rmaguard-tsan)
set_target_properties(rmaguard-tsan PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${library_folder})

# Preloaded, each takes the place of GCC's runtime of that name.
foreach(version 0 2)
  add_tsan_library(tsan-stand-in-${version} tsan/stand_in.c)
  set_target_properties(tsan-stand-in-${version} PROPERTIES OUTPUT_NAME tsan SUFFIX .so.${version}
                        LIBRARY_OUTPUT_DIRECTORY ${library_folder}/rmaguard)
  set_property(GLOBAL APPEND PROPERTY RMAGUARD_FEEDS tsan-stand-in-${version})
endforeach()

# With Capstone inside, it takes neither a soname nor a symbol from a program that has its own.
find_library(capstone_LIBRARY NAMES libcapstone.a capstone)
if(capstone_INCLUDE_DIR AND capstone_LIBRARY AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_library(decoder MODULE decoder.c avx512.c)
  target_include_directories(decoder PRIVATE ..)
  target_include_directories(decoder SYSTEM PRIVATE ${capstone_INCLUDE_DIR})
  target_link_libraries(decoder PRIVATE ${capstone_LIBRARY})
  target_link_options(decoder PRIVATE LINKER:-z,defs,--exclude-libs,ALL)
  set_target_properties(decoder PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${library_folder}/rmaguard)
  add_dependencies(rmaguard-loader decoder)
  set_property(GLOBAL APPEND PROPERTY RMAGUARD_FEEDS decoder)
  target_compile_definitions(rmaguard-core PRIVATE HAVE_DECODER)
endif()

if(NOT valgrind_FOUND)
  message(STATUS "Valgrind was not found, so only rebuilt code can be checked at the memory level")
  return()
endif()

pkg_get_variable(architecture valgrind arch)
pkg_get_variable(load_address valgrind valt_load_address)
find_library(valgrind_SUPPORT gcc-sup-${architecture}-linux HINTS ${valgrind_LIBRARY_DIRS})
find_file(valgrind_PRELOAD vgpreload_core-${architecture}-linux.so
          HINTS ${valgrind_PREFIX}/libexec/valgrind ${valgrind_LIBRARY_DIRS})

add_executable(memory-engine recorder.c valgrind/tool.c)
target_include_directories(memory-engine PRIVATE ..)
target_include_directories(memory-engine SYSTEM PRIVATE ${valgrind_INCLUDE_DIRS})
target_compile_definitions(memory-engine PRIVATE VGA_${architecture} VGO_linux
  VGP_${architecture}_linux VGPV_${architecture}_linux_vanilla RMAGUARD_VERSION="${PROJECT_VERSION}")
target_compile_options(memory-engine PRIVATE -fno-pie -fno-builtin -fno-stack-protector
                       -fno-strict-aliasing -fno-sanitize=all)
target_link_options(memory-engine PRIVATE -static -no-pie -nodefaultlibs -nostartfiles
                    -fno-sanitize=all LINKER:-u,_start,-Ttext-segment=${load_address})
target_link_libraries(memory-engine PRIVATE ${valgrind_LDFLAGS}
                      $<$<BOOL:${valgrind_SUPPORT}>:${valgrind_SUPPORT}>)
set_target_properties(memory-engine PROPERTIES POSITION_INDEPENDENT_CODE OFF SKIP_BUILD_RPATH ON
                      RUNTIME_OUTPUT_DIRECTORY ${library_folder}/rmaguard)
add_dependencies(rmaguard-loader memory-engine)
set_property(GLOBAL APPEND PROPERTY RMAGUARD_FEEDS memory-engine)
target_compile_definitions(rmaguard-loader PRIVATE VALGRIND_PRELOAD="${valgrind_PRELOAD}")
target_compile_definitions(rmaguard-core PUBLIC HAVE_VALGRIND)
target_include_directories(rmaguard-core SYSTEM PUBLIC ${valgrind_INCLUDE_DIRS})
