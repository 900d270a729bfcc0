/* What a rank's profile counts, and the names by which the command reads it from the journal. */
#pragma once

/* The last five count the calls of which something was true. */
enum profile_count {
    COUNT_CALLS,
    COUNT_BYTES,
    COUNT_BLOCKS, /* of strided types, that the call has issued or completed */
    COUNT_AFTER_ONE_UPDATE,
    COUNT_WITH_NOTHING_PENDING,
    COUNT_FOR_ONE_TARGET,
    COUNT_AROUND_ONE_OPERATION,
    COUNT_EXCLUSIVE,
    PROFILE_COUNTS
};

static const char *const profile_count_names[PROFILE_COUNTS] = {"calls",
                                                                "bytes",
                                                                "blocks",
                                                                "after_one_update",
                                                                "nothing_pending",
                                                                "for_one_target",
                                                                "around_one_operation",
                                                                "exclusive"};

/* What a call has waited for. */
enum wait_cause {
    CAUSE_LATE_COLLECTIVE,
    CAUSE_LATE_POST,
    CAUSE_LATE_COMPLETE,
    CAUSE_LOCK_HOLDER,
    CAUSE_OUTSIDE_MPI,
    CAUSE_OTHER_HOST,
    WAIT_CAUSES
};

static const char *const wait_cause_names[WAIT_CAUSES] = {
    "late-collective", "late-post", "late-complete", "lock-holder", "outside-mpi", "other-host"};

enum { LARGEST_SMALL_UPDATE = 256 }; /* in bytes */
