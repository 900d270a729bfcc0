file(GLOB sources CONFIGURE_DEPENDS *.c doctor/*.c explain/*.c formats/*.c journal/*.c launch/*.c
     profile/*.c)
add_executable(rmaguard ${sources})
target_include_directories(rmaguard PRIVATE . doctor/probes)
include(formats/html/page.cmake)
target_compile_definitions(rmaguard PRIVATE RMAGUARD_VERSION="${PROJECT_VERSION}")
target_link_libraries(rmaguard PRIVATE rmaguard-symbols deps::libdw deps::libelf deps::jansson
                      deps::uthash)
set_target_properties(rmaguard PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
embed_texts(rmaguard explain/explanations)
foreach(family IN LISTS RMAGUARD_MPIS)
  add_dependencies(rmaguard backend-${family})
endforeach()

if(RMAGUARD_TESTS)
  include(sanitized.cmake)
endif()
