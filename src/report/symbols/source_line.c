#include "report/symbols/source_line.h"

#include "util/compiler.h"
#include "util/hash.h"
#include "util/uthash_config.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static FILE *open_source(const struct frame *frame, const char *root) {
    const char *const parts[] = {root, frame->directory, frame->file};
    char path[PATH_MAX] = "";
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i])
            continue;
        size_t length = parts[i][0] == '/' ? 0 : strlen(path);
        snprintf(path + length, sizeof path - length, "%s%s", length ? "/" : "", parts[i]);
    }
    struct stat status; /* A program compiled from /dev/stdin must keep its input. */
    bool is_file = strncmp(path, "/dev/std", strlen("/dev/std")) != 0 && stat(path, &status) == 0 &&
                   S_ISREG(status.st_mode);
    return is_file ? fopen(path, "re") : NULL;
}

bool source_line_read(const struct frame *frame, const char *root, char text[SOURCE_LINE_SIZE]) {
    FILE *source = frame->file ? open_source(frame, root) : NULL;
    if (!source)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    unsigned number = 0;
    while (number < frame->line && getline(&line, &capacity, source) >= 0)
        number++;
    bool found = line && number == frame->line;
    if (found) {
        const char *start = line + strspn(line, " \t");
        snprintf(text, SOURCE_LINE_SIZE, "%.*s", (int)strcspn(start, "\r\n"), start);
    }
    free(line);
    fclose(source);
    return found;
}

const char *source_line_kept(const struct frame *frame) {
    static struct kept_line {
        uint64_t key;
        bool exists;
        char text[SOURCE_LINE_SIZE];
        UT_hash_handle hh;
    } * lines;
    const uint64_t key = hash_text(hash_text(frame->line, frame->directory), frame->file);
    struct kept_line *line = NULL;
    HASH_FIND(hh, lines, &key, sizeof key, line);
    if (!line && frame->file && (line = calloc(1, sizeof *line))) {
        line->key = key;
        line->exists = source_line_read(frame, NULL, line->text);
        HASH_ADD(hh, lines, key, sizeof key, line);
    }
    return line && line->exists ? line->text : NULL;
}
