# Builds the HTML page into the command.
set(folder ${CMAKE_CURRENT_LIST_DIR})
set(scripts dom.js timeline.js race.js cycle.js bytes.js finding.js profile.js
    page.js) # That one runs, so it is last.
list(TRANSFORM scripts PREPEND ${folder}/)
add_custom_command(OUTPUT html_page.c
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=html_page.c "-DSCRIPTS=${scripts}" -P ${folder}/embed.cmake
  DEPENDS ${folder}/embed.cmake ${folder}/page.html ${folder}/page.css ${scripts}
  VERBATIM)
target_sources(rmaguard PRIVATE ${folder}/page_data.c ${folder}/profile_data.c
               ${CMAKE_CURRENT_BINARY_DIR}/html_page.c)
target_include_directories(rmaguard PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
