# Needs libc alone, so that the loader and the command can both use it.
add_library(rmaguard-common STATIC
  base/folder.c base/message.c base/options.c base/utf8.c
  report/journal.c report/rules.c report/text.c)
target_include_directories(rmaguard-common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
