#include "report/symbols/symbols.h"

#include "os/descriptor.h"
#include "os/own_stack.h"
#include "report/symbols/call_stacks.h"
#include "report/symbols/code_modules.h"
#include "report/symbols/debug_info.h"
#include "report/symbols/python_places.h"
#include "report/symbols/python_stack.h"
#include "util/arithmetic.h"
#include "util/hash.h"
#include "util/uthash_config.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEADROOM = 64 << 20 };

/* Each module has a session, which never ends: libdw would close descriptors that may be the
 * program's by then, and a site keeps its name when its plug-in is unloaded. */
struct debug_session {
    Dwfl_Module *module;
    char *path;
    struct stat status;
};

static bool is_usable;

/* libdw ends the process if it is refused memory. */
static bool has_headroom(void) {
    void *volatile probe = malloc(HEADROOM);
    bool is_there = probe;
    free(probe);
    return is_there;
}

void symbols_begin(bool reads_debug_info) {
    is_usable = reads_debug_info && has_headroom();
}

/* The loader's name for a file may be relative to a folder that the program has left. */
static char *file_mapped_at(uintptr_t address) {
    FILE *maps = fopen("/proc/thread-self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    char *path = NULL;
    while (maps && !path && getline(&line, &capacity, maps) > 0) {
        char *rest = NULL;
        uintptr_t start = strtoull(line, &rest, 16);
        uintptr_t end = strtoull(rest + 1, &rest, 16);
        if (start <= address && address < end && (rest = strchr(rest, '/')))
            path = strndup(rest, strcspn(rest, "\n"));
    }
    free(line);
    if (maps)
        fclose(maps);
    return path;
}

static struct debug_session *open_session(const struct code_module *module, const void *code) {
    static const Dwfl_Callbacks local_files = {.find_debuginfo = debug_info_find};
    struct debug_session *session = calloc(1, sizeof *session);
    char *path = session ? file_mapped_at((uintptr_t)code) : NULL;
    int fd = path ? descriptor_keep(open(path, O_RDONLY | O_CLOEXEC)) : -1;
    Dwfl *files = fd >= 0 && fstat(fd, &session->status) == 0 ? dwfl_begin(&local_files) : NULL;
    if (files &&
        (session->module = dwfl_report_elf(files, module->name, path, fd, module->bias, true))) {
        dwfl_report_end(files, NULL, NULL);
        session->path = path;
        return session;
    }
    dwfl_end(files);
    if (fd >= 0)
        close(fd);
    free(path);
    free(session);
    return NULL;
}

static bool was_rebuilt(const struct debug_session *session) {
    struct stat now;
    const struct stat *then = &session->status;
    return stat(session->path, &now) == 0 &&
           (now.st_ino != then->st_ino || now.st_mtim.tv_sec != then->st_mtim.tv_sec ||
            now.st_mtim.tv_nsec != then->st_mtim.tv_nsec);
}

static Dwfl_Module *debug_info_of(struct code_module *module, const void *site) {
    if (module->session && module->is_plugin && was_rebuilt(module->session))
        module->session = NULL;
    if (!module->session && !site_is_unloaded(site))
        module->session = open_session(module, site_code(site));
    return module->session ? module->session->module : NULL;
}

struct request {
    const void *site;
    struct frame *frames;
    size_t count; /* at first the capacity */
};

static void describe(void *context) {
    struct request *request = context;
    struct code_module *module = code_module_of(request->site);
    uintptr_t inside_call = (uintptr_t)site_code(request->site) - 1;
    struct frame bare = {.module = module ? module->name : NULL,
                         .offset = inside_call - (module ? module->bias : 0)};
    request->count =
        debug_info_describe(module && is_usable ? debug_info_of(module, request->site) : NULL,
                            inside_call, bare, request->frames, request->count);
}

/* libdw takes milliseconds in a large unit, and stacks have most of their frames in common. */
static struct described {
    uint64_t key;
    struct frame *frames;
    size_t count;
    UT_hash_handle hh;
} * described;

static uint64_t key_of(const void *address) {
    return hash_mix(modules_ever_unloaded(), (uintptr_t)address);
}

static const struct described *recall(const void *address) {
    const uint64_t key = key_of(address);
    struct described *known = NULL;
    HASH_FIND(hh, described, &key, sizeof key, known);
    return is_usable ? known : NULL;
}

static void remember(const void *address, const struct described *fresh) {
    const size_t size = fresh->count * sizeof *fresh->frames;
    struct described *kept = is_usable ? malloc(sizeof *kept + size) : NULL;
    if (!kept)
        return;
    *kept = (struct described){key_of(address), memcpy(kept + 1, fresh->frames, size),
                               .count = fresh->count};
    HASH_ADD(hh, described, key, sizeof kept->key, kept);
    if (!HASH_WAS_ADDED(kept))
        free(kept);
}

size_t symbols_describe(const void *address, struct frame *frames, size_t capacity) {
    address = site_place(address);
    const struct python_place *place = python_place_at(address);
    if (place) {
        frames[0] = python_frame(place->file, place->line, place->function);
        return 1;
    }
    const struct described *known = recall(address);
    if (!known) {
        static struct frame all[MAX_STACK];
        static struct described unkept = {.frames = all};
        struct request request = {address, all, MAX_STACK};
        run_on_own_stack(describe, &request);
        unkept.count = request.count;
        remember(address, &unkept);
        known = &unkept;
    }
    /* The last frame is of the function that the others are inlined into. */
    size_t count = smaller(known->count, capacity);
    memcpy(frames, known->frames, count * sizeof *frames);
    frames[count - 1] = known->frames[known->count - 1];
    return count;
}
