/* Findings that the user accepts. docs/suppressions.md gives the format. */
#pragma once

#include "common/options.h"
#include "report/finding.h"

#define SUPPRESSIONS_FORMAT 2

enum condition_kind {
    BY_FUNCTION,
    BY_FILE,
    BY_LIBRARY,
    BY_WINDOW,
    BY_SOURCE,
    /* The rest came with format 2. */
    BY_CALLER,
    BY_CALLER_SOURCE,
    BY_CALLER_COUNT,
    SECOND_SIDE, /* no condition, but the word before those of a pair's other site */
    CONDITION_KINDS
};

extern const char *const condition_names[CONDITION_KINDS];

struct condition {
    enum condition_kind kind;
    const char *glob;
};

struct suppression {
    unsigned line;
    char *text;                   /* as it was written, without its comment */
    const char *rule;             /* a glob */
    struct condition *conditions; /* in the order of the line */
    size_t condition_count;
    bool is_used;
};

/* All zeros is none. */
struct suppressions {
    const char *path;
    char *bytes;
    struct suppression *entries;
    size_t count;
};

/* `path` may be NULL, and is borrowed. On failure the error names the file and the line. */
bool suppressions_read(struct suppressions *suppressions, const char *path,
                       struct option_error *error);

/* Parses and takes over `length` bytes from malloc, which have room for one more. */
bool suppressions_parse(struct suppressions *suppressions, const char *path, char *bytes,
                        size_t length, struct option_error *error);

void suppressions_free(struct suppressions *suppressions);

/* The first entry that accepts the finding, or NULL; all that do are marked as used. `window` is ""
 * for one with no name, and NULL if the name is not known. */
const struct suppression *suppressions_match(struct suppressions *suppressions,
                                             const struct finding *finding, const char *window);

/* Prints one line on stderr, if any entry is unused. */
void suppressions_tell_unused(const struct suppressions *suppressions);
