# Run by cpack. Its own use of dpkg-shlibdeps would make the package depend on Open MPI, which a
# back end links to but needs only in a program that has loaded it.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

file(GLOB binaries ${CPACK_RMAGUARD_BUILD}/bin/rmaguard ${CPACK_RMAGUARD_BUILD}/lib/librmaguard*.so
     ${CPACK_RMAGUARD_BUILD}/lib/rmaguard/*.so)
set(search_flags ${CPACK_RMAGUARD_LIBRARY_FOLDERS})
list(TRANSFORM search_flags PREPEND -l)
set(scratch ${CPACK_RMAGUARD_BUILD}/CMakeFiles/shlibdeps)
file(WRITE ${scratch}/debian/control "") # it will not run without one
execute_process(
  COMMAND ${CPACK_RMAGUARD_SHLIBDEPS} -O --ignore-missing-info ${search_flags} ${binaries}
  WORKING_DIRECTORY ${scratch} OUTPUT_VARIABLE output ERROR_VARIABLE errors)
if(NOT output MATCHES "shlibs:Depends=([^\n]+)")
  message(FATAL_ERROR "A .deb needs a finished build and dpkg-shlibdeps, from dpkg-dev. ${errors}")
endif()

string(REPLACE ", " ";" packages "${CMAKE_MATCH_1}")
list(FILTER packages EXCLUDE REGEX "mpi")
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
