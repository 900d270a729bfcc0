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
  # MPICH's banner takes 8 KiB in functions that call only the library.
  set_source_files_properties(fixups/library/faults.c model/library.c
    PROPERTIES COMPILE_OPTIONS -Wframe-larger-than=9216)
  # Its large frames are on our own stack.
  set_source_files_properties(base/unwinder.c PROPERTIES COMPILE_OPTIONS -Wframe-larger-than=131072)
endif()

# Needs libc alone, so that the loader and the command can both use it.
add_library(rmaguard-common STATIC
  base/banner.c base/descriptor.c base/folder.c base/message.c base/options.c base/signal_hold.c
  base/spelling.c base/utf8.c
  report/journal.c report/json_fields.c report/rules.c
  report/suppression_file.c report/suppressions.c report/text.c
  report/unchecked.c)
target_include_directories(rmaguard-common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# The rest of base/, of which the loader and a back end each link what they use.
sources_in(base_sources base)
list(REMOVE_ITEM base_sources base/reserve.c)
remove_sources_of(base_sources rmaguard-common)
add_library(rmaguard-base STATIC ${base_sources} loader/thread_locals.c)
target_link_libraries(rmaguard-base PUBLIC rmaguard-common ${CMAKE_DL_LIBS} PRIVATE deps::uthash)
target_include_directories(rmaguard-base SYSTEM PRIVATE ${unwind_INCLUDE_DIR})

# Names places from debug information, in a back end and in the command. Each brings its libdw.
add_library(rmaguard-symbols STATIC
  report/debug_info.c report/demangle.c report/function_names.c report/kept_text.c
  report/source_line.c report/stack_trim.c)
target_link_libraries(rmaguard-symbols PUBLIC
  rmaguard-base deps::uthash deps::libiberty)
target_include_directories(rmaguard-symbols SYSTEM PUBLIC ${libdw_INCLUDE_DIR} ${libelf_INCLUDE_DIR})
target_link_options(rmaguard-symbols INTERFACE LINKER:--exclude-libs,libiberty.a)

set(library_folder ${PROJECT_BINARY_DIR}/lib)

sources_in(loader_sources loader)
add_library(rmaguard-loader SHARED ${loader_sources})
# Its calls must be jumps in every kind of build.
set_source_files_properties(loader/exports.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
target_link_libraries(rmaguard-loader PRIVATE rmaguard-base Threads::Threads)
target_compile_definitions(rmaguard-loader PRIVATE RMAGUARD_VERSION="${PROJECT_VERSION}")
target_link_options(rmaguard-loader PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map LINKER:-z,nodelete,-z,defs)
set_target_properties(rmaguard-loader PROPERTIES
  OUTPUT_NAME rmaguard LIBRARY_OUTPUT_DIRECTORY ${library_folder})

# The part of a back end that knows nothing of mpi.h: compiled once, and tested without a launcher.
sources_in(core_sources checker report watchdog model/races)
remove_sources_of(core_sources rmaguard-common rmaguard-symbols)
add_library(rmaguard-core STATIC ${core_sources} feeds/recorder.c
  model/activity.c model/agenda.c model/anchors.c model/callers.c model/comms.c model/graveyard.c
  model/host.c model/ledger.c model/letter.c model/locks.c model/members.c model/open_requests.c
  model/regions.c model/requests.c model/roster.c model/traffic.c
  model/types/datatype.c model/types/overlap.c model/types/signature.c model/types/typemap.c
  peers/board.c peers/desk.c peers/outbox.c peers/scene.c peers/snapshot.c peers/stuck_folder.c
  peers/subscriptions.c
  fixups/gate.c fixups/gate_admission.c fixups/gate_queue.c
  fixups/shared/control.c fixups/shared/kernels.c fixups/shared/layout.c)
# Vectorised in any optimised build, and with the same rounding on every processor.
set_source_files_properties(fixups/shared/kernels.c model/races/checksum.c PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-ffp-contract=off")
# Their records are built field by field and read at once, and a wide load would stall on that.
set_source_files_properties(model/operation.c model/open_requests.c
  checker/races/shadow.c wrappers/races/operations.c
  wrappers/races/passive.c wrappers/races/pending.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
# All the copies are needed directly, since they have no run path to find each other by. The
# compiler's unwinder comes before libunwind, which has functions of the same names.
target_link_libraries(rmaguard-core PUBLIC rmaguard-symbols rmaguard-base gcc_eh
  -Wl,--push-state,--no-as-needed ${private_libraries} -Wl,--pop-state
  ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_definitions(rmaguard-core PUBLIC PRIVATE_PREFIX="${private_prefix}")

add_subdirectory(feeds)

sources_in(backend_sources fixups model peers wrappers)
remove_sources_of(backend_sources rmaguard-core)
foreach(family IN LISTS RMAGUARD_MPIS)
  add_library(backend-${family} MODULE ${backend_sources} base/reserve.c)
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
