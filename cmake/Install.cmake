# The command looks for ../lib/librmaguard.so, and that for rmaguard/ beside it. So bin and lib are
# fixed here, whatever lib64 or multiarch folder the platform would choose.
include(CMakePackageConfigHelpers)

list(TRANSFORM RMAGUARD_MPIS PREPEND backend- OUTPUT_VARIABLE backends)

# A library from a module or a private prefix may not be on the search path. The MPI's folder is
# left out: a back end must use the MPI that the program has loaded.
set(dependency_folders "")
foreach(library IN ITEMS ${libdw_LIBRARY} ${jansson_LIBRARY})
  get_filename_component(folder ${library} DIRECTORY)
  if(NOT folder MATCHES "^(/usr)?/lib(64|/[^/]+-linux-[^/]+)?$")
    list(APPEND dependency_folders ${folder})
  endif()
endforeach()
set_property(TARGET rmaguard APPEND PROPERTY INSTALL_RPATH ${dependency_folders})
set_property(TARGET ${backends} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
set_target_properties(rmaguard ${backends} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS rmaguard EXPORT rmaguard-targets DESTINATION bin)
install(TARGETS rmaguard-loader rmaguard-tsan DESTINATION lib)
get_property(feeds GLOBAL PROPERTY RMAGUARD_FEEDS)
install(TARGETS ${feeds} DESTINATION lib/rmaguard)
install(TARGETS ${backends} DESTINATION lib/rmaguard)
install(FILES ${private_libraries} DESTINATION lib/rmaguard)
list(TRANSFORM RMAGUARD_MPIS PREPEND probes- OUTPUT_VARIABLE probes)
install(TARGETS prober ${probes} DESTINATION lib/rmaguard/doctor)

set(package_folder lib/cmake/rmaguard)
write_basic_package_version_file(rmaguard-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(EXPORT rmaguard-targets NAMESPACE rmaguard:: DESTINATION ${package_folder})
install(FILES cmake/rmaguard-config.cmake ${PROJECT_BINARY_DIR}/rmaguard-config-version.cmake
        DESTINATION ${package_folder})

install(FILES cmake/modulefile DESTINATION share/modulefiles/rmaguard RENAME ${PROJECT_VERSION})
install(FILES docs/rmaguard.1 DESTINATION share/man/man1)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION share/doc/rmaguard)
install(DIRECTORY docs DESTINATION share/doc/rmaguard PATTERN rmaguard.1 EXCLUDE)
# Not under doc, which container images of Debian and Ubuntu leave out.
install(DIRECTORY examples DESTINATION share/rmaguard PATTERN demo EXCLUDE)
install(PROGRAMS examples/demo DESTINATION share/rmaguard/examples)
