#include "journal/sources.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_SOURCE = 16 << 20 };

/* Drops `.` and doubled slashes, and `..` with the name before it. Takes over `path`. */
static char *tidy(char *path) {
    bool is_absolute = path[0] == '/';
    char *tidied = allocate(strlen(path) + 2, 1);
    char *end = tidied;
    size_t names = 0;
    char *rest = NULL;
    for (char *name = strtok_r(path, "/", &rest); name; name = strtok_r(NULL, "/", &rest)) {
        bool is_parent = strcmp(name, "..") == 0;
        if (is_parent && names > 0) {
            char *slash = strrchr(tidied, '/');
            end = slash ? slash : tidied;
            *end = '\0';
            names--;
        } else if (strcmp(name, ".") != 0 && !(is_parent && is_absolute)) {
            end += sprintf(end, "%s%s", is_absolute || end > tidied ? "/" : "", name);
            names += !is_parent;
        }
    }
    free(path);
    return tidied;
}

/* The part of `path` after `folder`, or NULL if the path is not in that folder. */
static const char *below(const char *folder, const char *path) {
    if (!folder || !path)
        return NULL;
    size_t length = strlen(folder);
    return strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1 : NULL;
}

static const char *below_root(const struct sources *sources, const char *path) {
    if (path[0] != '/') /* as -ffile-prefix-map leaves it */
        return path[0] && strcmp(path, "..") != 0 && !below("..", path) ? path : NULL;
    const char *rest = below(sources->root, path);
    rest = rest ? rest : below(sources->typed_root, path);
    return rest ? rest : below(sources->former_root, path);
}

static bool is_source(const struct sources *sources, const char *relative) {
    char *path = formatted("%s/%s", sources->root, relative);
    struct stat status;
    bool fits =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size <= LARGEST_SOURCE;
    free(path);
    return fits;
}

/* Takes over `key`. */
static struct source_file *find_file(struct sources *sources, char *key) {
    struct source_file *file = NULL;
    HASH_FIND_STR(sources->files, key, file);
    if (file) {
        free(key);
        return file;
    }
    char *path = tidy(copy_of(key));
    char *resolved = key[0] == '/' ? realpath(key, NULL) : NULL;
    const char *relative = below(sources->root, resolved);
    relative = relative ? relative : below_root(sources, path);
    file = allocate(1, sizeof *file);
    file->key = key;
    file->path = copy_of(relative ? relative : path);
    file->is_under_root = relative != NULL;
    file->is_there = relative && is_source(sources, relative);
    HASH_ADD_STR(sources->files, key, file);
    free(resolved);
    free(path);
    return file;
}

struct source_file *sources_find(struct sources *sources, const struct frame *frame) {
    if (!frame->file || !frame->file[0])
        return NULL;
    if (frame->file[0] == '/' || !frame->directory || !frame->directory[0])
        return find_file(sources, copy_of(frame->file));
    return find_file(sources, formatted("%s/%s", frame->directory, frame->file));
}

static void read_lines(const struct sources *sources, struct source_file *file) {
    char *path = formatted("%s/%s", sources->root, file->path);
    FILE *in = fopen(path, "re");
    free(path);
    if (!in)
        return;
    char *line = NULL;
    size_t line_capacity = 0;
    size_t capacity = 0;
    for (ssize_t length = 0; (length = getline(&line, &line_capacity, in)) > 0;) {
        while (length > 0 && (line[length - 1] == '\n' || line[length - 1] == '\r'))
            length--;
        if (file->line_count == capacity) {
            capacity = 2 * capacity + 64;
            file->lines = checked(reallocarray(file->lines, capacity, sizeof *file->lines));
        }
        file->lines[file->line_count++] = checked(strndup(line, (size_t)length));
    }
    free(line);
    fclose(in);
}

const char *sources_line(const struct sources *sources, struct source_file *file, size_t number) {
    if (!file || !file->is_there)
        return NULL;
    if (!file->is_read)
        read_lines(sources, file);
    file->is_read = true;
    return number >= 1 && number <= file->line_count ? file->lines[number - 1] : NULL;
}

/* The journal trims a line and may cut it short. Only ASCII is compared, since it also replaces
 * invalid bytes. */
static bool is_recorded_as(const char *line, const char *recorded) {
    if (!line)
        return false;
    line += strspn(line, " \t");
    for (; *recorded && (unsigned char)*recorded < 0x80; recorded++, line++)
        if (*line != *recorded)
            return false;
    return true;
}

bool sources_agree(struct sources *sources, const struct site *site) {
    const char *line = sources_line(sources, sources_find(sources, &site->place), site->place.line);
    return is_recorded_as(line, site->place.source ? site->place.source : "");
}

/* The head of the site's path, if its tail names a file under the root with the recorded line. */
static char *former_root_of(struct sources *sources, const struct site *site) {
    const struct source_file *file = sources_find(sources, &site->place);
    if (!file || file->is_under_root || file->path[0] != '/' || !site->place.source ||
        !site->place.source[0])
        return NULL;
    for (const char *slash = strchr(file->path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct source_file *candidate = find_file(sources, copy_of(slash + 1));
        if (is_recorded_as(sources_line(sources, candidate, site->place.line), site->place.source))
            return checked(strndup(file->path, (size_t)(slash - file->path)));
    }
    return NULL;
}

static void forget_files(struct sources *sources) {
    struct source_file *next = sources->files;
    HASH_CLEAR(hh, sources->files);
    for (struct source_file *file = next; file; file = next) {
        next = file->hh.next;
        for (size_t i = 0; i < file->line_count; i++)
            free(file->lines[i]);
        free(file->lines);
        free(file->path);
        free(file->key);
        free(file);
    }
}

static void find_former_root(struct sources *sources, const struct results *results) {
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next) {
        for (size_t i = 0; i < entry->finding.site_count; i++) {
            sources->former_root = former_root_of(sources, &entry->finding.sites[i]);
            if (sources->former_root) {
                forget_files(sources); /* they were placed without it */
                return;
            }
        }
    }
}

struct sources sources_open(const char *root, const struct results *results) {
    root = root ? root : ".";
    char *working = root[0] == '/' ? NULL : get_current_dir_name();
    char *resolved = realpath(root, NULL);
    struct sources sources = {.typed_root = tidy(formatted("%s/%s", working ? working : "", root))};
    sources.root = tidy(resolved ? resolved : copy_of(sources.typed_root));
    free(working);
    find_former_root(&sources, results);
    return sources;
}

/* A virtual environment, or what CMake has fetched, often lies inside a checkout. */
static bool is_dependency(const struct source_file *file) {
    return strstr(file->path, "/site-packages/") || strstr(file->path, "/_deps/");
}

const struct frame *sources_own_frame(struct sources *sources, const struct site *site) {
    /* A library's relative path looks as if it were under the root, so a file that is there wins.
     */
    const struct frame *absent = NULL;
    for (size_t i = 0; i <= site->depth; i++) {
        const struct frame *frame = i == 0 ? &site->place : &site->stack[i - 1];
        const struct source_file *file = sources_find(sources, frame);
        if (file && is_dependency(file))
            continue;
        if (file && file->is_there)
            return frame;
        if (file && file->is_under_root && !absent)
            absent = frame;
    }
    return absent ? absent : &site->place;
}

char *sources_describe(struct sources *sources, const struct frame *frame) {
    const struct source_file *file = sources_find(sources, frame);
    if (file)
        return formatted("%s:%u", file->path, frame->line);
    return formatted("%s+0x%" PRIx64, frame->module ? frame->module : "?", frame->offset);
}

void sources_close(struct sources *sources) {
    forget_files(sources);
    free(sources->root);
    free(sources->typed_root);
    free(sources->former_root);
}
