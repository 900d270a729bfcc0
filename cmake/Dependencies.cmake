find_package(Threads REQUIRED)

# Makes the target deps::NAME, or stops and names the package to install. LIBRARY may be "".
function(require_dependency name header library package)
  find_path(${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  if(library)
    find_library(${name}_LIBRARY ${library} PATH_SUFFIXES ${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (library AND NOT ${name}_LIBRARY))
    message(FATAL_ERROR "${name} was not found. Add its prefix to CMAKE_PREFIX_PATH, as "
                        "docs/install.md says. Debian's and Ubuntu's package is ${package}.")
  endif()
  add_library(deps::${name} INTERFACE IMPORTED)
  target_include_directories(deps::${name} INTERFACE ${${name}_INCLUDE_DIR})
  target_link_libraries(deps::${name} INTERFACE ${${name}_LIBRARY})
endfunction()

require_dependency(unwind libunwind.h unwind-${CMAKE_SYSTEM_PROCESSOR} libunwind-dev)
require_dependency(libdw elfutils/libdwfl.h dw libdw-dev)
require_dependency(libelf libelf.h elf libelf-dev)
require_dependency(libiberty demangle.h iberty libiberty-dev)
require_dependency(uthash uthash.h "" uthash-dev)
require_dependency(jansson jansson.h jansson libjansson-dev)

include(PrivateLibraries)

# Both are optional. Sampling needs Capstone, and `--checks memory` uses both.
find_path(capstone_INCLUDE_DIR capstone/capstone.h)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(valgrind QUIET valgrind)
endif()
