# Included for each MPI: what the programs that wait need beyond the common support.
add_program(hangs/jobs/subject.c)
add_library(${family}-waiting OBJECT hangs/common/waiting.c)
target_link_libraries(${family}-waiting PUBLIC ${family}-support rt)
file(GLOB waiting_programs RELATIVE ${CMAKE_CURRENT_LIST_DIR} hangs/*.c)
list(TRANSFORM waiting_programs REPLACE "(.*)\\.c" "hangs-\\1")
foreach(program jobs-subject ${waiting_programs})
  target_link_libraries(${family}-${program} PRIVATE ${family}-waiting)
  # A threaded program that replaces sched_yield gets no proof, so its test would show nothing.
  if(NOT program MATCHES "threads|unfollowed|tasks")
    target_sources(${family}-${program} PRIVATE $<TARGET_OBJECTS:long-nap>)
  endif()
endforeach()
target_sources(${family}-hangs-obscured PRIVATE hangs/common/completing.c)
