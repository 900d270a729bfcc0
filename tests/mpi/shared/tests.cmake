# Included for each MPI: what the shared window's tests need beyond their declared programs.
add_library(${family}-model STATIC shared/model/elements.c shared/model/layouts.c
            shared/model/library_faults.c shared/model/perform.c shared/model/plan.c
            shared/model/predefined.c shared/model/random.c shared/model/random_types.c)
target_link_libraries(${family}-model PUBLIC ${family}-support)
foreach(program differential reductions)
  target_link_libraries(${family}-shared-${program} PRIVATE ${family}-model)
endforeach()

add_program(shared/watched/subject.c)
add_program(shared/watched/likeness.c)
foreach(module extended_library extension_user)
  add_module(${module} shared/watched/${module}.c -Wl,--no-as-needed mpi::${family} ${CMAKE_DL_LIBS})
  add_dependencies(${family}-watched-subject ${family}-${module})
endforeach()
add_library(${family}-gpu-runtime MODULE preload/stand_in.c)
set_target_properties(${family}-gpu-runtime PROPERTIES OUTPUT_NAME cuda
                      LIBRARY_OUTPUT_DIRECTORY ${programs}/gpu)
add_dependencies(${family}-shared-gpu ${family}-gpu-runtime)
add_executable(${family}-stencil ${PROJECT_SOURCE_DIR}/examples/stencil.c
               $<$<STREQUAL:${launcher},mpich>:support/yield.c>)
target_link_libraries(${family}-stencil PRIVATE mpi::${family} ${CMAKE_DL_LIBS})
set_target_properties(${family}-stencil PROPERTIES OUTPUT_NAME stencil
                      RUNTIME_OUTPUT_DIRECTORY ${programs})

# The lock serialiser's own programs, once more on our shared window's locks.
function(add_serialiser_test program)
  add_python_test(${family}/shared/serialiser-${program} runner --window shared ${programs}
                  locks/${program}.c ${ARGN})
endfunction()
add_serialiser_test(turns one_finding_for_a_pair_of_sites a_waiter_holds_up_no_other_target
              lock_outlives_its_thread)
add_serialiser_test(shared_epochs barrier_inside_lock_all lock_all_beside_a_shared_lock
              shared_lock_beside_lock_all two_windows_in_opposite_order each_unlock_completes)
add_serialiser_test(fairness writer_among_readers remote_writer_among_slow_readers)

# The `allocate` fixup serves the window that most scenarios have. These depend most on when a lock is
# granted and an epoch is refused, and so run once more on the library's own.
foreach(program locks/turns locks/shared_epochs locks/fairness hangs/lock_cycles)
  add_python_test(${family}/on-library/${program} runner --jobs 3 --fixups locks,shared,library
                  ${programs} ${program}.c)
endforeach()
