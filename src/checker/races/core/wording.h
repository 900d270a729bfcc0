/* The messages and hints of the race detector's findings. */
#pragma once

#include "checker/races/core/shadow.h"

#define HINT_FOR_HIDDEN_ATOMICS                                                                    \
    "only the timing of two threads kept these apart, unless atomics order the threads, which "    \
    "this "                                                                                        \
    "level cannot see: run with --checks memory to settle it"

/* The window of the later access, as the process that reports knows it. */
struct race_subject {
    const char *name;
    uint64_t id;
    struct portable_site created;
};

/* `target` is the rank of the window whose memory it is. */
void report_race(const struct race_subject *subject, int target, const struct race *race,
                 const struct completed_access *later);

void report_modified_origin(const struct race_subject *subject,
                            const struct completed_access *buffer, struct callsite completion);

void report_store_before_nostore(const struct race_subject *subject, int target,
                                 struct callsite call, struct callsite since, uint64_t offset);

void report_cap(const struct access_record *record, int mebibytes);
