/* The files that frames name, as seen from the source root. */
#pragma once

#include "journal/results.h"

struct source_file {
    char *key;          /* the path as the debug information has it */
    char *path;         /* relative to the root if it is under it; without `.` and inner `..` */
    bool is_under_root; /* though it need not be there */
    bool is_there;      /* under the root, and a regular file */
    bool is_read;
    char **lines;
    size_t line_count;
    UT_hash_handle hh;
};

struct sources {
    char *root;        /* absolute, with its links resolved */
    char *typed_root;  /* absolute */
    char *former_root; /* where the checkout was when the program was built, or NULL */
    struct source_file *files;
};

/* `root` is NULL for the working directory. It need not exist. */
struct sources sources_open(const char *root, const struct results *results);

/* NULL for a frame that has no file. */
struct source_file *sources_find(struct sources *sources, const struct frame *frame);

/* A line without its end. NULL if the file is not there or has no such line. */
const char *sources_line(const struct sources *sources, struct source_file *file, size_t number);

/* Whether the file is there and still has the line that the journal recorded. */
bool sources_agree(struct sources *sources, const struct site *site);

/* The frame that a reader can act on: the innermost under the root, else the site's own. */
const struct frame *sources_own_frame(struct sources *sources, const struct site *site);

/* "src/halo.c:88", or "halo+0x14f2" where there is no file. The caller frees it. */
char *sources_describe(struct sources *sources, const struct frame *frame);

void sources_close(struct sources *sources);
