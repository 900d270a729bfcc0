/* The rule table. Sections are those of MPI 5.0. */
#pragma once

#include "report/finding.h"

/* X(name in code, id, severity, section, what to do about it) */
#define RULES(X)                                                                                   \
    X(OP_OUTSIDE_EPOCH, "op-outside-epoch", ERROR, "12.5",                                         \
      "open an access epoch first, with MPI_Win_fence, MPI_Win_start, MPI_Win_lock or "            \
      "MPI_Win_lock_all; an operation is allowed only between such a call and the one that "       \
      "closes it")                                                                                 \
    X(OP_WRONG_TARGET, "op-wrong-target", ERROR, "12.5.2, 12.5.3",                                 \
      "lock the target or add it to the start group; targets are ranks of the window's "           \
      "communicator")                                                                              \
    X(ACCESS_OVERLAP, "access-overlap", ERROR, "12.5",                                             \
      "close the earlier epoch first; only locks on different targets may overlap")                \
    X(LOCK_DUPLICATE, "lock-duplicate", ERROR, "12.5.3",                                           \
      "locks do not nest: unlock first, or keep the lock and complete operations with "            \
      "MPI_Win_flush")                                                                             \
    X(EXPOSURE_OVERLAP, "exposure-overlap", ERROR, "12.5",                                         \
      "close the earlier epoch first: a post with MPI_Win_wait, a fence with another fence")       \
    X(FENCE_UNCLOSED, "fence-unclosed", ERROR, "12.5.1",                                           \
      "call MPI_Win_fence on every rank after the last operation")                                 \
    X(COMPLETE_WITHOUT_START, "complete-without-start", ERROR, "12.5.2",                           \
      "each MPI_Win_complete closes one MPI_Win_start; a post is closed by MPI_Win_wait")          \
    X(WAIT_WITHOUT_POST, "wait-without-post", ERROR, "12.5.2",                                     \
      "each MPI_Win_post is closed once, by MPI_Win_wait or by an MPI_Win_test that succeeds")     \
    X(UNLOCK_WITHOUT_LOCK, "unlock-without-lock", ERROR, "12.5.3",                                 \
      "pair MPI_Win_lock with MPI_Win_unlock of the same rank, and MPI_Win_lock_all with "         \
      "MPI_Win_unlock_all")                                                                        \
    X(FLUSH_OUTSIDE_PASSIVE, "flush-outside-passive", ERROR, "12.5.4",                             \
      "flush only between lock and unlock; a fence or MPI_Win_complete finishes its own "          \
      "operations")                                                                                \
    X(FLUSH_UNLOCKED_TARGET, "flush-unlocked-target", WARNING, "12.5.4",                           \
      "flush the rank that is locked; some libraries reject a flush of any other")                 \
    X(SYNC_OUTSIDE_PASSIVE, "sync-outside-passive", WARNING, "12.5.4",                             \
      "MPICH rejects this: hold MPI_Win_lock_all(MPI_MODE_NOCHECK) around MPI_Win_sync")           \
    X(LOCKED_AND_EXPOSED, "locked-and-exposed", ERROR, "12.5.3",                                   \
      "a window may not be locked and exposed at once: unlock before the post, or wait before "    \
      "the lock")                                                                                  \
    X(REQUEST_OUTSIDE_PASSIVE, "request-outside-passive", ERROR, "12.3.5",                         \
      "request-based operations need a lock epoch; with fence or start use the plain operation")   \
    X(NOPRECEDE_VIOLATED, "noprecede-violated", ERROR, "12.5.5",                                   \
      "drop MPI_MODE_NOPRECEDE from a fence that closes an epoch, on every rank")                  \
    X(NOSUCCEED_VIOLATED, "nosucceed-violated", ERROR, "12.5.5",                                   \
      "drop MPI_MODE_NOSUCCEED from a fence that opens an epoch, on every rank")                   \
    X(GROUP_INVALID, "group-invalid", ERROR, "12.5.2",                                             \
      "build the group from MPI_Win_get_group; for no partner use MPI_GROUP_EMPTY")                \
    X(RANK_INVALID, "rank-invalid", ERROR, "12.3",                                                 \
      "targets are ranks of the window's communicator; for no target use MPI_PROC_NULL")           \
    X(LOCK_TYPE_INVALID, "lock-type-invalid", ERROR, "12.5.3",                                     \
      "check the order of the arguments: lock type, rank, assertion, window")                      \
    X(FREE_IN_EPOCH, "free-in-epoch", ERROR, "12.2.5",                                             \
      "close the epoch before MPI_Win_free: with a fence, an unlock, MPI_Win_complete or "         \
      "MPI_Win_wait")                                                                              \
    X(FINALIZE_PENDING, "finalize-pending", ERROR, "11.2.2",                                       \
      "close the epoch and free the window before MPI_Finalize")                                   \
    X(THREAD_EPOCH_RACE, "thread-epoch-race", ERROR, "11.6.1, 12.5.3",                             \
      "an epoch belongs to the process, not the thread: lock once around all threads and let "     \
      "each flush, or hold a mutex from lock to unlock")                                           \
    X(PSCW_UNMATCHED, "pscw-unmatched", ERROR, "12.5.2",                                           \
      "each start must name exactly the ranks whose posts name it, as often and in the same "      \
      "order")                                                                                     \
    X(NOCHECK_UNMATCHED, "nocheck-unmatched", ERROR, "12.5.5",                                     \
      "give MPI_MODE_NOCHECK to a post and to every start that matches it, or to none of them")    \
    X(NOCHECK_EARLY_START, "nocheck-early-start", ERROR, "12.5.5",                                 \
      "put a barrier or a message between the posts and the start, or drop MPI_MODE_NOCHECK on "   \
      "both sides")                                                                                \
    X(PSCW_OVERLAP, "pscw-overlap", NOTE, "12.5.2",                                                \
      "nothing needs to change: neither a barrier nor a second window is needed")                  \
    X(FENCE_ASSERT_MISMATCH, "fence-assert-mismatch", ERROR, "12.5.5",                             \
      "give MPI_MODE_NOPRECEDE and MPI_MODE_NOSUCCEED on every rank or on none")                   \
    X(COLLECTIVE_MISMATCH, "collective-mismatch", ERROR, "12.2, 11.6.2",                           \
      "all members must create, fence and free their windows in the same order, even those with "  \
      "nothing to transfer")                                                                       \
    X(DEADLOCK, "deadlock", ERROR, "12.7.3",                                                       \
      "every rank must make the same collective calls in the same order, and none may wait for a " \
      "rank that waits for it")                                                                    \
    X(OUT_OF_BOUNDS, "out-of-bounds", ERROR, "12.3.1, 12.3.2",                                     \
      "a window's size is in bytes, and a displacement counts the target's units, which are the "  \
      "disp_unit that it gave to the window")                                                      \
    X(DISP_NEGATIVE, "disp-negative", ERROR, "12.3.1",                                             \
      "a displacement counts forwards from the start of the target's window")                      \
    X(TYPE_ABSOLUTE, "type-absolute", ERROR, "12.3.1",                                             \
      "build the target datatype from differences of addresses, with MPI_Aint_diff")               \
    X(DYNAMIC_UNATTACHED, "dynamic-unattached", ERROR, "12.2.4",                                   \
      "on a dynamic window a displacement is an address: the target gets it from MPI_Get_address " \
      "and sends it after MPI_Win_attach")                                                         \
    X(DYNAMIC_SPANS_REGIONS, "dynamic-spans-regions", NOTE, "12.2.4",                              \
      "attach the memory as one region, or make one operation for each; Open MPI rejects this")    \
    X(ATOMIC_MISALIGNED, "atomic-misaligned", WARNING, "12.3.4, 12.7.1",                           \
      "a displacement counts the window's units: with a unit of 1, multiply an index by the "      \
      "element's size")                                                                            \
    X(COUNT_NEGATIVE, "count-negative", ERROR, "12.3.1",                                           \
      "a count of 2^31 or more wraps in an int: use the _c form of the call, or a larger "         \
      "datatype")                                                                                  \
    X(BUFFER_INVALID, "buffer-invalid", ERROR, "12.3.1",                                           \
      "pass the address of memory that stays valid until the operation completes")                 \
    X(BUFFER_OVERRUN, "buffer-overrun", ERROR, "12.3.1, 3.2.2",                                    \
      "a count is in elements of the datatype, not in bytes, and the datatype must be that of "    \
      "the "                                                                                       \
      "variable")                                                                                  \
    X(RESULT_OVERLAP, "result-overlap", ERROR, "12.3.4",                                           \
      "use separate buffers for the origin and the result")                                        \
    X(TYPE_INVALID, "type-invalid", ERROR, "12.5.6",                                               \
      "call MPI_Type_commit before the operation, and MPI_Type_free after it")                     \
    X(TYPE_MISMATCH, "type-mismatch", ERROR, "12.3.1, 3.3.1",                                      \
      "both sides must describe the same sequence of basic types; MPI does not convert between "   \
      "them")                                                                                      \
    X(TYPE_TRUNCATION, "type-truncation", ERROR, "12.3.1, 12.3.2, 12.3.4",                         \
      "each count is in its own datatype; the receiving side must hold all that is sent")          \
    X(TYPE_OVERLAP, "type-overlap", ERROR, "12.3.1, 12.3.2, 5.1.11",                               \
      "a layout that is written may name each byte once: check its strides, displacements and "    \
      "extent")                                                                                    \
    X(TYPE_UNCHECKED, "type-unchecked", NOTE, "5.1",                                               \
      "the run counts as incomplete; a simpler datatype would be checked")                         \
    X(ACC_MIXED_TYPE, "acc-mixed-type", ERROR, "12.3.4",                                           \
      "build all of an accumulate's datatypes from one predefined type, and make one call for "    \
      "each type")                                                                                 \
    X(ACC_OP_INVALID, "acc-op-invalid", ERROR, "12.3.4",                                           \
      "use a predefined operation or MPI_REPLACE; MPI_NO_OP is only for calls that fetch")         \
    X(ACC_OP_TYPE, "acc-op-type", ERROR, "6.9.2",                                                  \
      "use a type for which the standard defines this operation")                                  \
    X(FOP_TYPE, "fop-type", ERROR, "12.3.4", "use MPI_Get_accumulate for a derived datatype")      \
    X(CAS_TYPE, "cas-type", ERROR, "12.3.4", "compare an integer type of the same size")           \
    X(CREATE_ARGS, "create-args", ERROR, "12.2",                                                   \
      "a window needs a size of 0 or more bytes, a positive unit and an intracommunicator")        \
    X(WIN_INVALID, "win-invalid", ERROR, "12.6.2",                                                 \
      "use a window only between its creation and MPI_Win_free, which resets just one copy of "    \
      "the handle")                                                                                \
    X(WRONG_FLAVOR, "wrong-flavor", ERROR, "12.2.3, 12.2.4",                                       \
      "attach and detach need a window from MPI_Win_create_dynamic, and MPI_Win_shared_query any " \
      "other")                                                                                     \
    X(ATTACH_OVERLAP, "attach-overlap", ERROR, "12.2.4",                                           \
      "attach each byte to a window once, or detach the earlier region first")                     \
    X(DETACH_UNKNOWN, "detach-unknown", ERROR, "12.2.4",                                           \
      "pass the very address that was given to MPI_Win_attach, once")                              \
    X(WIN_MEMORY_INVALID, "win-memory-invalid", ERROR, "12.2.1, 12.2.4",                           \
      "pass the memory's address, and its size in bytes; a rank with no memory passes size 0")     \
    X(WIN_MEMORY_FREED, "win-memory-freed", ERROR, "12.2.4, 12.2.5",                               \
      "keep the memory until MPI_Win_free or MPI_Win_detach has returned")                         \
    X(WIN_MEMORY_OWNED, "win-memory-owned", ERROR, "12.2.5",                                       \
      "leave it to MPI_Win_free, which releases the memory that MPI allocated")                    \
    X(WIN_LEAKED, "win-leaked", NOTE, "11.2.2",                                                    \
      "call MPI_Win_free before MPI_Finalize; some libraries abort or warn otherwise")             \
    X(REQUEST_FREED, "request-freed", WARNING, "12.3.5",                                           \
      "complete the request with MPI_Wait or MPI_Test, or use the operation that has none")        \
    X(REQUEST_LEAKED, "request-leaked", ERROR, "12.3.5",                                           \
      "a flush or an unlock does not end a request: complete it with MPI_Wait or MPI_Test")        \
    X(ASSERT_INVALID, "assert-invalid", ERROR, "12.5.5",                                           \
      "give 0, or combine with | only the assertions that the call takes")                         \
    X(INFO_NO_LOCKS, "info-no-locks", ERROR, "12.2.1",                                             \
      "drop no_locks from a window that is locked")                                                \
    X(INFO_SAME_SIZE, "info-same-size", ERROR, "12.2.1",                                           \
      "give same_size on all ranks, and only if their sizes are equal")                            \
    X(INFO_SAME_DISP_UNIT, "info-same-disp-unit", ERROR, "12.2.1",                                 \
      "give same_disp_unit on all ranks, and only if their units are equal")                       \
    X(INFO_GRANULARITY, "info-granularity", ERROR, "12.2.1",                                       \
      "give mpi_accumulate_granularity the same value on all ranks")                               \
    X(INFO_ALIGNMENT, "info-alignment", WARNING, "9.2",                                            \
      "give mpi_minimum_memory_alignment a power of two")                                          \
    X(THREAD_LEVEL, "thread-level", ERROR, "11.2.1",                                               \
      "ask MPI_Init_thread for the level that the program needs, and check what it provides")      \
    X(THREAD_COLLECTIVE, "thread-collective", ERROR, "11.6.2",                                     \
      "let one thread of each rank make a window's collective calls")                              \
    X(THREAD_REQUEST, "thread-request", ERROR, "11.6.2", "let one thread complete each request")   \
    X(FINALIZE_THREAD, "finalize-thread", ERROR, "11.6.2",                                         \
      "call MPI_Finalize in the thread that initialised MPI, after the others have left MPI")      \
    X(CALL_AFTER_FINALIZE, "call-after-finalize", ERROR, "11.2.2",                                 \
      "free windows before MPI_Finalize; beware of destructors and exit handlers")                 \
    X(SHARED_REMOTE_ACCESS, "shared-remote-access", ERROR, "12.2.3",                               \
      "MPI_Win_shared_query gives size 0 for a rank on another host: reach it with RMA, or make "  \
      "one window for each host with MPI_Comm_split_type")                                         \
    X(SHARED_NOT_SHAREABLE, "shared-not-shareable", ERROR, "12.2.3",                               \
      "for a portable program, allocate on a communicator from "                                   \
      "MPI_Comm_split_type(MPI_COMM_TYPE_SHARED)")                                                 \
    X(WINDOW_NOT_SERVED, "window-not-served", NOTE, "12.2.3",                                      \
      "nothing needs to change; the window has the library's speed, and its faults")               \
    X(RACE_RMA, "race-rma", ERROR, "12.7",                                                         \
      "complete one of the operations, and synchronise, before the other is issued")               \
    X(RACE_ACC_TYPE, "race-acc-type", ERROR, "12.7.1",                                             \
      "accumulates are atomic only with one predefined type and the same element boundaries")      \
    X(INFO_ACCUMULATE_OPS, "info-accumulate-ops", ERROR, "12.2.1",                                 \
      "concurrent accumulates on one element must use one operation, or MPI_NO_OP unless "         \
      "accumulate_ops is same_op")                                                                 \
    X(RACE_OVERLAPPING_WINDOWS, "race-overlapping-windows", ERROR, "12.7",                         \
      "not even accumulates are atomic between two windows: use one, or complete the first "       \
      "operation and synchronise")                                                                 \
    X(RACE_LOCAL, "race-local", ERROR, "12.7",                                                     \
      "an operation's buffer counts as a load or store of the window that it lies in: use other "  \
      "memory, or synchronise")                                                                    \
    X(RACE_SHARED_MEMORY, "race-shared-memory", ERROR, "12.2.3, 12.7",                             \
      "order the two: MPI_Win_sync, a barrier or a message, and MPI_Win_sync again; or a fence")   \
    X(SHARED_SYNC_MISSING, "shared-sync-missing", WARNING, "12.5.4, 12.7",                         \
      "a barrier or a message orders processes, not memory: call MPI_Win_sync before it on the "   \
      "rank that stores, and after it on the other")                                               \
    X(RESULT_BUFFER_ACCESSED, "result-buffer-accessed", ERROR, "12.3",                             \
      "a result is there only after a flush, an unlock, the end of its epoch or a wait for its "   \
      "request")                                                                                   \
    X(ORIGIN_BUFFER_MODIFIED, "origin-buffer-modified", ERROR, "12.3",                             \
      "MPI may read the buffer until the operation completes: leave it unchanged until then")      \
    X(NOCHECK_LOCK_CONFLICT, "nocheck-lock-conflict", ERROR, "12.5.5",                             \
      "MPI_MODE_NOCHECK skips the locking: give it only if no other rank can want a conflicting "  \
      "lock meanwhile")                                                                            \
    X(NOPUT_VIOLATED, "noput-violated", ERROR, "12.5.5",                                           \
      "give MPI_MODE_NOPUT only on ranks that no put or accumulate of the coming epoch targets")   \
    X(NOSTORE_VIOLATED, "nostore-violated", ERROR, "12.5.5",                                       \
      "give MPI_MODE_NOSTORE only if no store, get or receive has changed the window since its "   \
      "last synchronisation")                                                                      \
    X(RACES_CAPPED, "races-capped", NOTE, "12.7",                                                  \
      "raise --race-memory, or enlarge /dev/shm; the findings that are reported still hold")       \
    X(ORDER_ASSUMED, "order-assumed", NOTE, "12.7",                                                \
      "a race may hide behind this; --checks memory sees which flags are read, and assumes less")  \
    X(LIBRARY_WORKAROUND, "library-workaround", NOTE, "12.2.1, 12.5.2, 12.7.3",                    \
      "the program need not change, but may fail on this library without rmaguard; rmaguard "      \
      "doctor tests the library itself")                                                           \
    X(LIBRARY_REFUSED, "library-refused", WARNING, "12.6",                                         \
      "the cause may be the library, its settings or a lack of resources: test it with `rmaguard " \
      "doctor -- LAUNCHER`")                                                                       \
    X(WIN_NEAR_LIMIT, "win-near-limit", WARNING, "12.2.5",                                         \
      "free each window when it is no longer needed; the library ends the job when it has no "     \
      "context id left")

#define RULE_ENUMERATOR(name, ...) RULE_##name,
enum rule { RULES(RULE_ENUMERATOR) RULE_COUNT };
#undef RULE_ENUMERATOR

struct rule_spec {
    const char *id;
    enum severity severity;
    const char *section;
    const char *hint;
};

extern const struct rule_spec rule_specs[RULE_COUNT];
