# Needs libc alone, so that the loader and the command can both use it.
add_library(rmaguard-common STATIC
  base/banner.c base/folder.c base/message.c base/options.c base/spelling.c base/utf8.c
  report/journal.c report/json_fields.c report/rules.c
  report/suppression_file.c report/suppressions.c report/text.c
  report/unchecked.c)
target_include_directories(rmaguard-common PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})

# Names places from debug information, in a back end and in the command.
add_library(rmaguard-symbols STATIC
  base/modules.c report/debug_info.c report/demangle.c report/function_names.c report/kept_text.c
  report/source_line.c report/stack_trim.c)
target_link_libraries(rmaguard-symbols PUBLIC
  rmaguard-common deps::uthash deps::libdw deps::libelf deps::libiberty ${CMAKE_DL_LIBS})
target_link_options(rmaguard-symbols INTERFACE LINKER:--exclude-libs,libiberty.a)

set(library_folder ${PROJECT_BINARY_DIR}/lib)

add_library(rmaguard-loader SHARED
  base/calls.c base/modules.c base/objects.c loader/absent.c
  loader/binding.c loader/engine.c loader/exports.c loader/families.c loader/fortran.c loader/launchers.c
  loader/stacking.c)
# Its calls must be jumps in every kind of build.
set_source_files_properties(loader/exports.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=all")
target_link_libraries(rmaguard-loader PRIVATE rmaguard-common ${CMAKE_DL_LIBS} Threads::Threads)
target_compile_definitions(rmaguard-loader PRIVATE RMAGUARD_VERSION="${PROJECT_VERSION}")
target_link_options(rmaguard-loader PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/loader/exports.map LINKER:-z,nodelete,-z,defs)
set_target_properties(rmaguard-loader PROPERTIES
  OUTPUT_NAME rmaguard LIBRARY_OUTPUT_DIRECTORY ${library_folder})

# The part of a back end that knows nothing of mpi.h: compiled once, and tested without a launcher.
add_library(rmaguard-core STATIC
  base/biased_lock.c base/calls.c base/fault_handler.c base/handle_map.c base/hydra.c
  base/frames.c base/imports.c base/objects.c base/pages.c base/rescue.c
  base/sparse_array.c base/thread.c
  report/python_api.c report/python_places.c report/python_release.c report/python_stack.c
  report/callsite.c report/coverage.c report/describe.c report/log.c report/portable.c
  report/symbols.c
  report/bulletin.c report/history.c report/mapped_code.c report/page.c report/waiting.c
  checker/autopsy.c base/safe_read.c
  model/races/checksum.c model/races/clock.c model/races/intervals.c model/races/places.c
  model/races/strand.c checker/races/conflicts.c checker/races/race_wording.c checker/races/shadow.c
  checker/races/instructions.c checker/races/polling.c feeds/recorder.c
  model/activity.c model/agenda.c model/comms.c model/host.c model/ledger.c model/letter.c
  model/locks.c model/members.c model/requests.c model/roster.c model/traffic.c
  model/anchors.c model/callers.c model/graveyard.c model/open_requests.c model/regions.c
  model/types/datatype.c model/types/overlap.c model/types/signature.c model/types/typemap.c
  peers/subscriptions.c
  checker/accumulates.c checker/attachments.c checker/buffers.c checker/datatypes.c
  checker/lifetime.c checker/promises.c checker/threads.c
  peers/board.c peers/desk.c peers/outbox.c peers/scene.c peers/snapshot.c peers/stuck_folder.c
  checker/access.c checker/bounds.c checker/causes.c checker/deadlock.c checker/disputes.c
  checker/epochs.c checker/exposure.c checker/locks.c checker/order.c checker/pairing.c
  checker/sharing.c checker/standing.c checker/wait_graph.c checker/wait_wording.c checker/wording.c
  watchdog/capture.c watchdog/census.c watchdog/errands.c watchdog/inquiry.c watchdog/stall_news.c
  watchdog/stillness.c watchdog/thread_state.c watchdog/watchdog.c
  fixups/gate.c fixups/gate_admission.c fixups/gate_queue.c
  fixups/shared/control.c fixups/shared/kernels.c fixups/shared/layout.c)
# Vectorised in any optimised build, and with the same rounding on every processor.
set_source_files_properties(fixups/shared/kernels.c model/races/checksum.c PROPERTIES
  COMPILE_OPTIONS "$<$<NOT:$<CONFIG:Debug>>:-O3>;-ffp-contract=off")
# Their records are built field by field and read at once, and a wide load would stall on that.
set_source_files_properties(model/operation.c checker/races/shadow.c wrappers/races/operations.c
  wrappers/races/passive.c wrappers/races/pending.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)
target_link_libraries(rmaguard-core PUBLIC
  rmaguard-symbols deps::libunwind ${CMAKE_DL_LIBS} Threads::Threads)

if(capstone_INCLUDE_DIR)
  target_compile_definitions(rmaguard-core PRIVATE HAVE_CAPSTONE)
  target_include_directories(rmaguard-core SYSTEM PRIVATE ${capstone_INCLUDE_DIR})
endif()

add_subdirectory(feeds)

foreach(family IN LISTS RMAGUARD_MPIS)
  add_library(backend-${family} MODULE
    base/reserve.c
    model/comm_naming.c model/groups.c model/hints.c model/job.c model/library.c model/operation.c
    model/types/arrays.c model/types/catalogue.c model/types/contents.c model/types/derived.c
    model/types/predefined.c
    peers/directory.c peers/terms.c
    peers/exit_line.c peers/host_memory.c peers/job_summary.c peers/mail.c peers/roll_call.c
    peers/seating.c
    fixups/library/faults.c fixups/library/post_tokens.c fixups/library/realignment.c
    fixups/progress.c
    fixups/shared/copy.c fixups/shared/operations.c
    fixups/shared/properties.c fixups/shared/sync.c fixups/shared/trap.c fixups/shared/window.c
    wrappers/active.c wrappers/backend.c wrappers/collectives.c wrappers/completions.c
    wrappers/admission.c wrappers/conferring.c wrappers/datatypes.c wrappers/dynamic.c
    wrappers/crashes.c wrappers/memory.c wrappers/screening.c wrappers/settlement.c
    wrappers/creation.c wrappers/flushes.c wrappers/lifecycle.c wrappers/locks.c
    wrappers/messages.c wrappers/operations.c wrappers/properties.c wrappers/requests.c
    wrappers/error_handlers.c wrappers/handled_errors.c
    wrappers/startups.c wrappers/verdict.c wrappers/workarounds.c
    peers/races/commons.c peers/races/courier.c peers/races/far_slots.c peers/races/freight.c
    wrappers/races/active.c wrappers/races/collectives.c wrappers/races/completions.c
    wrappers/races/delivery.c wrappers/races/envelopes.c wrappers/races/layer.c
    wrappers/races/meetings.c wrappers/races/messages.c wrappers/races/nostore.c
    wrappers/races/operations.c wrappers/races/passive.c wrappers/races/pending.c
    wrappers/races/gcc_openmp.c wrappers/races/hooks.c wrappers/races/llvm_openmp.c
    wrappers/races/reuse.c wrappers/races/teams.c
    wrappers/accesses/intake.c wrappers/accesses/libc_calls.c wrappers/accesses/recording.c
    wrappers/accesses/handovers.c wrappers/accesses/watching.c
    wrappers/races/requests.c wrappers/races/routes.c wrappers/races/slots.c
    wrappers/races/threads.c wrappers/races/windows.c)
  # MPICH's ABI has several sonames, and linking to one could load a second MPI. Open MPI's has one,
  # which is loaded by the time we are, and its constants are symbols that we need.
  set(mpi mpi::${family}-headers)
  if(MPI_FAMILY_${family} STREQUAL openmpi)
    set(mpi mpi::${family})
  endif()
  target_link_libraries(backend-${family} PRIVATE rmaguard-core ${mpi})
  target_compile_definitions(backend-${family} PRIVATE RMAGUARD_VERSION="${PROJECT_VERSION}")
  target_link_options(backend-${family} PRIVATE LINKER:-z,defs LINKER:--as-needed
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=free)
  set_target_properties(backend-${family} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${library_folder}/rmaguard SKIP_BUILD_RPATH ON)
  add_dependencies(rmaguard-loader backend-${family})
endforeach()
