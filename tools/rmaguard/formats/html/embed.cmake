# usage: cmake -DOUTPUT=FILE.c "-DSCRIPTS=a.js;b.js" -P embed.cmake
# Puts the style and the scripts into page.html, and writes that as a C array.
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.html page)
file(READ ${CMAKE_CURRENT_LIST_DIR}/page.css STYLE)
foreach(name IN LISTS SCRIPTS)
  file(READ ${name} text)
  string(APPEND SCRIPT "${text}")
endforeach()
string(CONFIGURE "${page}" page @ONLY)
string(HEX "${page}" digits)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
file(WRITE ${OUTPUT} "const unsigned char html_page[] = {${bytes} 0};\n")
