# A back end runs in the program's process, where a soname belongs to whoever loads it first. So it
# gets copies of libdw, libunwind and what they need, with "rg_" in place of "lib". Distributions'
# static archives cannot be linked into a shared library.
set(private_prefix rg_)
set(private_folder ${PROJECT_BINARY_DIR}/lib/rmaguard)
set(c_library "^(libc|libm|libdl|libpthread|librt|libgcc_s)\\.so")

set(sonames "")
foreach(library IN ITEMS ${unwind_LIBRARY} ${libdw_LIBRARY})
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
  execute_process(COMMAND ldd ${library} OUTPUT_VARIABLE needed)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${library} is not a shared library")
  endif()
  string(REGEX MATCHALL "lib[^ \t/]+ => /[^ \n]+" entries "${CMAKE_MATCH_1} => ${library}\n${needed}")
  list(FILTER entries EXCLUDE REGEX ${c_library})
  foreach(entry IN LISTS entries)
    string(REPLACE " => " ";" entry ${entry})
    list(POP_FRONT entry soname path)
    list(APPEND sonames ${soname})
    set(path_of_${soname} ${path})
  endforeach()
endforeach()
list(REMOVE_DUPLICATES sonames)

# Each name keeps its length, so nothing in a file moves.
list(TRANSFORM sonames REPLACE "[.]" "[.]" OUTPUT_VARIABLE renamings)
list(TRANSFORM renamings REPLACE "^lib(.+)" "-es/lib(\\1)/${private_prefix}\\\\1/g")

set(private_libraries "")
file(MAKE_DIRECTORY ${private_folder})
foreach(soname IN LISTS sonames)
  string(REGEX REPLACE "^lib(.+)" "${private_folder}/${private_prefix}\\1" copy ${soname})
  if(${path_of_${soname}} IS_NEWER_THAN ${copy})
    execute_process(COMMAND ${CMAKE_COMMAND} -E env LC_ALL=C sed -E ${renamings}
                            ${path_of_${soname}} OUTPUT_FILE ${copy} RESULT_VARIABLE status)
    if(status)
      message(FATAL_ERROR "${path_of_${soname}} could not be copied to ${copy}")
    endif()
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path_of_${soname}})
  list(APPEND private_libraries ${copy})
endforeach()
