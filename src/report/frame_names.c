#include "report/frame_names.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

static bool matches(const char *glob, const char *text, int flags) {
    return text ? fnmatch(glob, text, flags) == 0 : strcmp(glob, "*") == 0;
}

bool text_matches(const char *glob, const char *text) {
    return matches(glob, text, 0);
}

static bool matches_from_any_folder(const char *glob, const char *path, int flags) {
    for (const char *rest = path; rest && (rest = strchr(rest, '/'));)
        if (matches(glob, ++rest, flags))
            return true;
    return matches(glob, path, flags);
}

bool path_matches(const char *glob, const char *path) {
    return matches_from_any_folder(glob, path, 0);
}

bool frame_is_named(const struct frame *frame, const char *glob) {
    return text_matches(glob, frame->function) || path_matches(glob, frame->file) ||
           path_matches(glob, frame->module);
}

bool frame_serves_python(const struct site *site, size_t index) {
    size_t first = index;
    while (first < site->depth && !site->stack[first].line)
        first++;
    return first > index && first < site->depth &&
           text_matches("python", site->stack[first].module);
}

/* A glob that ends in a slash names a folder. */
static bool is_wrapper(const struct frame *frame, const char *globs) {
    for (const char *rest = globs; rest && *(rest += strspn(rest, ", \t"));
         rest += strcspn(rest, ",")) {
        int length = (int)strcspn(rest, ",");
        while (length > 1 && strchr(" \t/", rest[length - 1]))
            length--;
        char glob[1024];
        snprintf(glob, sizeof glob, "%.*s", length, rest);
        bool is_folder = rest[length] == '/';
        if (is_folder ? matches_from_any_folder(glob, frame->file, FNM_LEADING_DIR)
                      : frame_is_named(frame, glob))
            return true;
    }
    return false;
}

void site_skip_wrappers(struct site *site, const char *globs) {
    size_t count = 0;
    while (count < site->depth &&
           (is_wrapper(&site->stack[count], globs) || frame_serves_python(site, count)))
        count++;
    if (count == 0 || count == site->depth)
        return;
    site->wrappers += count;
    site->stack += count;
    site->depth -= count;
    site->place = site->stack[0];
}
