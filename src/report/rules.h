/* The rule table. Sections are those of MPI 5.0. */
#pragma once

#include "report/finding.h"

/* X(name in code, id, severity, section, what to do about it) */
#define RULES(X)                                                                                   \
    X(OP_OUTSIDE_EPOCH, "op-outside-epoch", ERROR, "12.5",                                         \
      "open an access epoch first, with MPI_Win_fence, MPI_Win_start, MPI_Win_lock or "            \
      "MPI_Win_lock_all")                                                                          \
    X(OP_WRONG_TARGET, "op-wrong-target", ERROR, "12.5.2, 12.5.3",                                 \
      "lock the target or add it to the start group; targets are ranks of the window's "           \
      "communicator")                                                                              \
    X(ACCESS_OVERLAP, "access-overlap", ERROR, "12.5",                                             \
      "close the earlier epoch first; only locks on different targets may overlap")                \
    X(LOCK_DUPLICATE, "lock-duplicate", ERROR, "12.5.3",                                           \
      "locks do not nest: unlock first, or stay in the epoch and use MPI_Win_flush")               \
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
      "the arguments are lock type, rank, assertion, window")                                      \
    X(FREE_IN_EPOCH, "free-in-epoch", ERROR, "12.2.5", "close the epoch before MPI_Win_free")      \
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
      "a window's size is in bytes, and a displacement counts the target's units")                 \
    X(SHARED_REMOTE_ACCESS, "shared-remote-access", ERROR, "12.2.3",                               \
      "MPI_Win_shared_query gives size 0 for a rank on another host: reach it with RMA, or make "  \
      "one window for each host with MPI_Comm_split_type")                                         \
    X(SHARED_NOT_SHAREABLE, "shared-not-shareable", ERROR, "12.2.3",                               \
      "for a portable program, allocate on a communicator from "                                   \
      "MPI_Comm_split_type(MPI_COMM_TYPE_SHARED)")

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
