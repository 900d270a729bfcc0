# Included for each MPI. The programs in full/ are left to the `run` script.
add_library(${family}-load OBJECT soak/common/load.c)
target_link_libraries(${family}-load PUBLIC ${family}-support)
file(GLOB soak_programs RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS
     soak/*.c soak/*.cpp soak/full/*.c soak/jobs/*.c)
add_custom_target(${family}-soak)
add_dependencies(${family}-soak rmaguard rmaguard-loader ${family}-banner)
foreach(source IN LISTS soak_programs)
  if(NOT source IN_LIST declared_programs)
    add_program(${source})
  endif()
  string(REGEX REPLACE "(.*/)?(.*)/(.*)\\..*" "${family}-\\2-\\3" program ${source})
  target_link_libraries(${program} PRIVATE ${family}-load)
  add_dependencies(${family}-soak ${program})
endforeach()

add_library(${family}-allocator OBJECT soak/common/allocator.c)
target_link_libraries(${family}-soak-windows PRIVATE ${family}-allocator)
target_link_libraries(${family}-jobs-starved PRIVATE ${family}-allocator)
