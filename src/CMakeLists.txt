# sources_in(RESULT FOLDER...) lists the C files below those folders.
function(sources_in result)
  list(TRANSFORM ARGN APPEND /*.c)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${ARGN})
  set(${result} ${found} PARENT_SCOPE)
endfunction()

# remove_sources_of(LIST TARGET...) takes out what those targets compile.
macro(remove_sources_of list)
  foreach(target ${ARGN})
    get_target_property(compiled ${target} SOURCES)
    list(REMOVE_ITEM ${list} ${compiled})
  endforeach()
endmacro()

# This code runs on the program's stack, which may be a coroutine's 32 KiB. A frame has room for one
# path. Sanitizers and unoptimised builds need more.
if(NOT CMAKE_C_FLAGS MATCHES "-fsanitize" AND NOT CMAKE_BUILD_TYPE STREQUAL Debug)
  add_compile_options(-Wframe-larger-than=5120)
  # MPICH's banner takes 8 KiB in a function that calls only the library.
  set_source_files_properties(mpi/library.c
    PROPERTIES COMPILE_OPTIONS -Wframe-larger-than=9216)
  # Its large frames are on our own stack.
  set_source_files_properties(os/unwinder.c PROPERTIES COMPILE_OPTIONS -Wframe-larger-than=131072)
endif()

# Needs libc alone, so that the loader and the command can both use it.
add_library(rmaguard-common STATIC
  common/banner.c common/known_faults.c
  os/descriptor.c os/folder.c os/stderr.c common/options.c os/signal_hold.c
  util/spelling.c util/utf8.c
  report/frame_names.c report/journal.c report/journal_format.c report/rules.c report/severities.c
  report/suppressions.c report/text.c report/unchecked.c)
target_include_directories(rmaguard-common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(rmaguard-common PUBLIC Threads::Threads)

# The rest of util/, os/ and common/, of which the loader and a back end each link what they use.
sources_in(base_sources util os common)
list(REMOVE_ITEM base_sources os/private_libraries.c os/reserve.c)
remove_sources_of(base_sources rmaguard-common)
add_library(rmaguard-base STATIC ${base_sources} preload/thread_locals.c)
target_link_libraries(rmaguard-base PUBLIC rmaguard-common ${CMAKE_DL_LIBS} PRIVATE deps::uthash)
target_include_directories(rmaguard-base SYSTEM PRIVATE ${unwind_INCLUDE_DIR})

# Names places from debug information and folds findings, in a back end and in the command. Each brings its libdw.
add_library(rmaguard-symbols STATIC
  report/folding.c report/symbols/debug_info.c report/symbols/kept_text.c
  report/symbols/source_line.c report/symbols/stack_trim.c)
target_link_libraries(rmaguard-symbols PUBLIC
  rmaguard-base deps::uthash deps::libiberty)
target_include_directories(rmaguard-symbols SYSTEM PUBLIC ${libdw_INCLUDE_DIR} ${libelf_INCLUDE_DIR})
target_link_options(rmaguard-symbols INTERFACE LINKER:--exclude-libs,libiberty.a)

set(library_folder ${PROJECT_BINARY_DIR}/lib)

sources_in(loader_sources preload)
add_library(rmaguard-loader SHARED ${loader_sources})
# Its calls must be jumps in every kind of build.
set_source_files_properties(preload/exports.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
target_link_libraries(rmaguard-loader PRIVATE rmaguard-base Threads::Threads)
target_compile_definitions(rmaguard-loader PRIVATE RMAGUARD_VERSION="${PROJECT_VERSION}")
target_link_options(rmaguard-loader PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/exports.map LINKER:-z,nodelete,-z,defs)
foreach(target rmaguard-loader rmaguard-base rmaguard-common)
  target_compile_options(${target} PRIVATE "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/os/old_glibc.h")
endforeach()
# An older glibc has some of those functions in libraries of their own.
target_link_libraries(rmaguard-loader PRIVATE
  -Wl,--push-state,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0,--pop-state)
set_target_properties(rmaguard-loader PROPERTIES
  OUTPUT_NAME rmaguard LIBRARY_OUTPUT_DIRECTORY ${library_folder})

# The part of a back end that knows nothing of mpi.h: compiled once, and tested without a launcher.
sources_in(core_sources report checker/epochs checker/deadlock checker/races/core fixups/locks)
list(REMOVE_ITEM core_sources checker/deadlock/poll_answers.c)
remove_sources_of(core_sources rmaguard-common rmaguard-symbols)
add_library(rmaguard-core STATIC ${core_sources} instrument/recorder.c
  instrument/watchpoints/watchpoints.c
  checker/wording.c checker/crash/analysis.c checker/lifetime/lifetime.c
  checker/arguments/attachments.c checker/arguments/bounds.c
  checker/arguments/creation.c checker/arguments/operands.c
  checker/matching/exposure.c checker/matching/mismatches.c
  checker/matching/exposure_slots.c
  checker/matching/order.c checker/matching/pairing.c checker/matching/sync_state.c
  checker/races/accesses/code_answers.c checker/races/accesses/instructions.c
  checker/races/accesses/polling.c
  fixups/window/control.c fixups/window/kernels.c fixups/window/layout.c
  state/activity.c state/comms.c state/frame_guards.c state/freed_handles.c
  state/freed_memory.c state/locks.c state/members.c state/polls.c state/window_census.c
  state/regions.c state/requests.c state/thread_level.c
  state/traffic.c state/window.c
  state/types/datatype.c state/types/overlap.c state/types/typemap.c
  transport/host.c
  mpi/rank_map.c)
# Vectorised in any optimised build, and with the same rounding on every processor.
set_source_files_properties(fixups/window/kernels.c checker/races/core/checksum.c PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-ffp-contract=off")
# Their records are built field by field and read at once, and a wide load would stall on that.
set_source_files_properties(state/operation.c state/requests.c
  checker/races/core/shadow.c checker/races/mpi/completion.c checker/races/mpi/operations.c
  checker/races/mpi/passive.c checker/races/mpi/pending.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
# All the copies are needed directly, since they have no run path to find each other by. The
# compiler's unwinder comes before libunwind, which has functions of the same names.
target_link_libraries(rmaguard-core PUBLIC rmaguard-symbols rmaguard-base gcc_eh
  -Wl,--push-state,--no-as-needed ${private_libraries} -Wl,--pop-state
  ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_definitions(rmaguard-core PUBLIC PRIVATE_PREFIX="${private_prefix}")

add_subdirectory(instrument)

sources_in(backend_sources wrappers lifecycle checker fixups state transport mpi)
remove_sources_of(backend_sources rmaguard-core)
# A wrapper must see the program's return address, so these calls too must be jumps in every build.
set_source_files_properties(wrappers/shortcuts.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
foreach(family IN LISTS RMAGUARD_MPIS)
  add_library(backend-${family} MODULE ${backend_sources} os/private_libraries.c os/reserve.c)
  # MPICH's ABI has several sonames, and linking to one could load a second MPI. Open MPI's has one,
  # which is loaded by the time we are, and its constants are symbols that we need.
  set(mpi mpi::${family}-headers)
  if(MPI_FAMILY_${family} STREQUAL openmpi)
    set(mpi mpi::${family})
  endif()
  # The loader comes first, so that its TLS variables are used; base has a copy for tests.
  target_link_libraries(backend-${family} PRIVATE rmaguard-loader rmaguard-core ${mpi})
  target_compile_definitions(backend-${family} PRIVATE RMAGUARD_VERSION="${PROJECT_VERSION}")
  target_link_options(backend-${family} PRIVATE LINKER:-z,defs LINKER:--as-needed
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)
  set_target_properties(backend-${family} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${library_folder}/rmaguard SKIP_BUILD_RPATH ON)
endforeach()
