# `cpack` in the build folder makes a tarball, and on Debian or Ubuntu a .deb too.
set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME rmaguard-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The rmaguard maintainers" CACHE STRING "The maintainer of the .deb")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

find_program(CPACK_RMAGUARD_SHLIBDEPS dpkg-shlibdeps)
if(CPACK_RMAGUARD_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpich | openmpi-bin, valgrind")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "An LD_PRELOAD library and a command that report misused MPI windows, epochs and
datatypes, and diagnose deadlocks. It uses the MPI that the program has loaded.")

set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/DebianDepends.cmake)
set(CPACK_RMAGUARD_BUILD ${PROJECT_BINARY_DIR})
# The system comes first, since a site's MPI may have its own libraries beside it.
set(CPACK_RMAGUARD_LIBRARY_FOLDERS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${private_folder}
    ${PROJECT_BINARY_DIR}/lib)
foreach(family IN LISTS RMAGUARD_MPIS)
  get_property(folders TARGET mpi::${family} PROPERTY INTERFACE_LINK_DIRECTORIES)
  list(APPEND CPACK_RMAGUARD_LIBRARY_FOLDERS ${folders})
endforeach()

include(CPack)
