#include "base/modules.h"

#include "base/compiler.h"
#include "base/module_kinds.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

/* `context` is the address, and becomes the path. */
static int find_path(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    const void **place = context;
    if (!module_holds(module, (uintptr_t)*place - module->dlpi_addr))
        return 0;
    *place = module->dlpi_name;
    return 1;
}

/* Not dladdr, which reads every symbol of the object and waits for a thread that is in dlopen. */
const char *module_path(const void *address) {
    return dl_iterate_phdr(find_path, &address) ? address : NULL;
}

static int holds_both(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    const uintptr_t *addresses = context;
    return module_holds(module, addresses[0] - module->dlpi_addr) &&
           module_holds(module, addresses[1] - module->dlpi_addr);
}

bool same_module(const void *a, const void *b) {
    return dl_iterate_phdr(holds_both, (uintptr_t[]){(uintptr_t)a, (uintptr_t)b}) != 0;
}

void *module_symbol(const void *inside, const char *name) {
    const char *path = module_path(inside);
    void *handle = path && *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *symbol = handle ? dlsym(handle, name) : NULL;
    if (handle)
        dlclose(handle);
    dlerror(); /* Our failed look-ups must not show in the program's next dlerror. */
    return symbol;
}

static int read_count(struct dl_phdr_info *module, size_t size, void *count) {
    (void)size;
    *(uint64_t *)count = module->dlpi_adds;
    return 1;
}

uint64_t modules_ever_loaded(void) {
    uint64_t count = 0;
    dl_iterate_phdr(read_count, &count);
    return count;
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool module_holds(const struct dl_phdr_info *module, uintptr_t offset) {
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr <= segment->p_memsz)
            return true;
    }
    return false;
}

bool is_c_library(const char *path) {
    return path && (strncmp(base_name(path), "libc.so", strlen("libc.so")) == 0 ||
                    strncmp(base_name(path), "libpthread.so", strlen("libpthread.so")) == 0);
}

static int is_gpu_runtime(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    static const char *const runtimes[] = {"libcuda.so", "libcudart.so", "libamdhip64.so",
                                           "libze_loader.so"};
    return has_name_among(module->dlpi_name, runtimes, COUNT_OF(runtimes));
}

bool gpu_runtime_is_loaded(void) {
    return dl_iterate_phdr(is_gpu_runtime, NULL) != 0;
}

bool has_name_among(const char *path, const char *const *prefixes, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strncmp(base_name(path), prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

bool is_part_of_mpi(const char *path) {
    static const char *const prefixes[] = {MPI_MODULES};
    return has_name_among(path, prefixes, COUNT_OF(prefixes));
}
