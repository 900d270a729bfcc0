#include "launch/preload.h"

#include "allocate.h"
#include "common/options.h"
#include "launch/environment.h"
#include "os/stderr.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LIBRARY_NAME "librmaguard.so"

/* A program built with AddressSanitizer otherwise refuses to start behind any preload. The check
 * guards its malloc, which our library does not define. */
#define ASAN_PERMISSION "verify_asan_link_order=0"

static char *library; /* as LD_PRELOAD names it */
static const char *companions[3] = {"ASAN_OPTIONS"};

char *own_path(void) {
    char *path = realpath("/proc/self/exe", NULL);
    if (!path)
        say("cannot find where rmaguard is installed: /proc/self/exe: %s", strerror(errno));
    return path;
}

char *library_folder(void) {
    char *path = own_path();
    for (int level = 0; path && level < 2; level++) {
        char *slash = strrchr(path, '/');
        if (slash)
            *slash = '\0';
    }
    if (path)
        append(&path, "/lib");
    return path;
}

static bool lists(const char *list, const char *item) {
    char *haystack = formatted(":%s:", list);
    char *needle = formatted(":%s:", item);
    bool listed = strstr(haystack, needle);
    free(haystack);
    free(needle);
    return listed;
}

static void add_to_list(const char *name, const char *item) {
    const char *old = variable(name);
    if (old && lists(old, item))
        return;
    char *list = old ? formatted("%s:%s", old, item) : copy_of(item);
    set_variable(name, list);
    free(list);
}

static bool name_library(const char *folder) {
    library = formatted("%s/" LIBRARY_NAME, folder);
    if (access(library, R_OK) != 0) {
        say("cannot read %s: %s; it belongs in ../lib beside the rmaguard command", library,
            strerror(errno));
        return false;
    }
    if (!strpbrk(folder, " :"))
        return true;
    if (strpbrk(folder, ":;")) {
        say("cannot preload %s: LD_PRELOAD splits a path at a space or colon, and LD_LIBRARY_PATH "
            "at a colon or semicolon; move rmaguard to a path without them",
            library);
        return false;
    }
    /* LD_PRELOAD would split the path at the space, but it searches for a bare name. */
    free(library);
    library = copy_of(LIBRARY_NAME);
    companions[1] = "LD_LIBRARY_PATH";
    add_to_list("LD_LIBRARY_PATH", folder);
    return true;
}

bool preload_install(void) {
    char *folder = library_folder();
    bool found = folder && name_library(folder);
    free(folder);
    if (!found)
        return false;
    char *list = preload_list(variable("LD_PRELOAD"));
    set_variable("LD_PRELOAD", list);
    free(list);
    add_to_list("ASAN_OPTIONS", ASAN_PERMISSION);
    return true;
}

/* Appends all of `others` but the copies of our library, and returns whether there was one. */
static bool append_others(char **list, const char *others) {
    char *copy = copy_of(others ? others : "");
    char *rest = NULL;
    bool has_ours = false;
    for (char *path = strtok_r(copy, " :", &rest); path; path = strtok_r(NULL, " :", &rest)) {
        if (strcmp(basename(path), LIBRARY_NAME) == 0)
            has_ours = true;
        else
            append(list, "%s%s", **list ? ":" : "", path);
    }
    free(copy);
    return has_ours;
}

char *preload_list(const char *others) {
    char *list = copy_of(library);
    append_others(&list, others); /* two copies would report everything twice */
    return list;
}

bool preload_remove(void) {
    char *list = copy_of("");
    bool had_ours = append_others(&list, variable("LD_PRELOAD"));
    if (had_ours) {
        set_variable("LD_PRELOAD", list);
        /* Without this the library would pass itself on to our children. */
        set_variable(LAUNCHER_VARIABLE, "1");
    }
    free(list);
    return had_ours;
}

const char *const *preload_companions(void) {
    return companions;
}
