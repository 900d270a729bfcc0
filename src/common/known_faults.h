/* The faults and limits of MPI libraries that we know of. Findings, crash reports and doctor all
 * take their words from this table, and a test holds docs/library-faults.md to it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* What is true of a call that has failed. */
enum circumstance {
    WHEN_REFUSED = 1 << 0,
    WHEN_CRASHED = 1 << 1,
    WHEN_ONE_RANK = 1 << 2,
    WHEN_ONE_HOST = 1 << 3, /* with several ranks */
    WHEN_SEVERAL_HOSTS = 1 << 4,
    WHEN_PART_OF_JOB = 1 << 5,
    WHEN_THREAD_MULTIPLE = 1 << 6,
    WHEN_MANY_WINDOWS = 1 << 7,
    WHEN_MANY_REGIONS = 1 << 8,
    WHEN_ACCEPTED = 1 << 9, /* no call has raised an error */
    WHEN_SMALL = 1 << 10,   /* so that a lack of memory is no likely cause */
};

/* Lists are separated by ", ". A field that does not apply is NULL. */
struct known_fault {
    const char *name;
    const char *libraries; /* each stands for its later releases too, as "MPICH 4.0" for 4.0.2 */
    const char *effect;
    const char *setting; /* the mildest NAME=VALUE that cures it */
    const char *fixup;   /* which one cures it, and where */
    const char *advice;
    const char *probes; /* of doctor's, that show it */
    const char *calls;  /* or modules that fail from it, if all the circumstances hold */
    unsigned circumstances;
};

/* Ends with a row that has no name. */
extern const struct known_fault known_faults[];

/* `library` is as banner_shorten gives it. Each returns the first row that fits, or NULL. */
const struct known_fault *known_fault_of_call(const char *library, const char *call,
                                              unsigned circumstances);
const struct known_fault *known_fault_of_probe(const char *library, const char *probe,
                                               unsigned circumstances);

/* The functions below allocate nothing. */
struct fault_text {
    char text[512];
};

/* All ways out, mildest first. */
struct fault_text known_fault_remedy(const struct known_fault *fault);

/* For a passive operation that waits while its target is outside MPI. */
struct fault_text progress_advice(const char *library);

/* Its name, its effect and its remedy. */
struct fault_text known_fault_describe(const struct known_fault *fault);

/* About how many windows and communicators a process can have at once. */
size_t known_window_limit(const char *library);
