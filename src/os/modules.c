#include "os/modules.h"

#include "os/module_kinds.h"
#include "os/thread_id.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* `context` is the address, and becomes the path. */
static int find_path(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    const void **place = context;
    if (!module_holds(module, (uintptr_t)*place - module->dlpi_addr))
        return 0;
    *place = module->dlpi_name;
    return 1;
}

const char *module_path(const void *address) {
    return dl_iterate_phdr(find_path, &address) ? address : NULL;
}

bool same_module(const void *a, const void *b) {
    const char *path = module_path(a);
    return path && path == module_path(b);
}

struct search {
    const char *name;
    uint32_t hash;
    void *found;
};

static bool look_in(const struct object *object, void *context) {
    struct search *search = context;
    search->found = object_resolve(object, object_find_hashed(object, search->name, search->hash));
    return search->found;
}

static bool look_in_scope(const struct object *object, void *search) {
    return object->place > 0 && object_visit_scope(object, look_in, search);
}

void *module_symbol(const void *inside, const char *name) {
    struct search search = {name, .hash = symbol_hash(name)};
    object_visit_at(inside, look_in_scope, &search);
    return search.found;
}

static bool exports(const struct object *object, void *name) {
    return object->place > 0 && object_find(object, name);
}

bool module_exports(const void *inside, const char *name) {
    return object_visit_at(inside, exports, (void *)name);
}

void *process_symbol(const char *name) {
    struct search search = {name, .hash = symbol_hash(name)};
    objects_visit(look_in, &search);
    return search.found;
}

void *next_symbol(const char *name) {
    struct search search = {name, .hash = symbol_hash(name)};
    objects_visit_after((const void *)look_in, look_in, &search);
    return search.found;
}

_Atomic(const _Atomic uint64_t *) load_counter;

/* glibc keeps the count in _rtld_global, right after the lock that this walk holds or after one
 * more. If it is not found there, each question takes a walk. */
static bool find_load_counter(const struct object *object, void *unused) {
    (void)unused;
    const elf_symbol *symbol = object_find(object, "_rtld_global");
    const char *state = object_resolve(object, symbol);
    if (!state)
        return false;
    pid_t self = kernel_thread_id();
    for (size_t at = 0; at + 3 * sizeof(pthread_mutex_t) <= symbol->st_size; at += sizeof(void *)) {
        const pthread_mutex_t *lock = (const void *)(state + at);
        if (lock->__data.__owner != self || lock->__data.__kind != PTHREAD_MUTEX_RECURSIVE)
            continue;
        for (int locks = 1; locks <= 2; locks++) {
            const _Atomic uint64_t *word = (const void *)(lock + locks);
            if (load_relaxed(*word) == object->info.dlpi_adds)
                store_relaxed(load_counter, word);
        }
    }
    return true;
}

uint64_t count_loads(void) {
    static _Atomic bool was_sought;
    if (!load_relaxed(was_sought)) {
        store_relaxed(was_sought, true);
        objects_visit(find_load_counter, NULL);
    }
    return objects_count_loads().loads;
}

bool is_c_library(const char *path) {
    return path && HAS_NAME_AMONG(path, LIBC_MODULES);
}

static int is_gpu_runtime(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    return HAS_NAME_AMONG(module->dlpi_name, GPU_MODULES);
}

bool gpu_runtime_is_loaded(void) {
    static _Atomic uint64_t loads_searched;
    static _Atomic bool was_found;
    uint64_t loads = modules_ever_loaded();
    if (loads != loads_searched) {
        if (dl_iterate_phdr(is_gpu_runtime, NULL))
            was_found = true;
        loads_searched = loads;
    }
    return was_found;
}

bool has_name_among(const char *path, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(base_name(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

static char library_stem[NAME_MAX + 1];

/* Without the version, since a soname and the file that it links to differ in that. */
void module_mark_as_mpi(const void *inside) {
    const char *file = base_name(module_path(inside));
    const char *suffix = strstr(file, ".so");
    size_t length = suffix ? (size_t)(suffix - file) + strlen(".so") : strlen(file);
    snprintf(library_stem, sizeof library_stem, "%.*s", (int)length, file);
}

bool is_part_of_mpi(const char *path) {
    return HAS_NAME_AMONG(path, MPI_MODULES) ||
           (*library_stem && HAS_NAME_AMONG(path, library_stem));
}
