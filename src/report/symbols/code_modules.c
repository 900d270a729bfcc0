#include "report/symbols/code_modules.h"

#include "os/modules.h"
#include "util/arithmetic.h"
#include "util/hash.h"

#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* The table is static and hand-made, since an allocator may wait for the loader's lock. If all the
 * probed entries are taken, an old module's sites lose their names. */
enum { MODULE_BITS = 12, PROBES = 32 };
static struct code_module modules[(1 << MODULE_BITS) + PROBES];

static uint64_t identity_of(const struct dl_phdr_info *info) {
    uint64_t hash = hash_text(info->dlpi_addr, info->dlpi_name);
    for (const ElfW(Phdr) *each = info->dlpi_phdr; each < info->dlpi_phdr + info->dlpi_phnum;
         each++) {
        const uint32_t *words = (const void *)(info->dlpi_addr + each->p_vaddr);
        hash = hash_mix(hash, each->p_memsz);
        for (size_t i = 0; each->p_type == PT_NOTE && i < each->p_memsz / sizeof *words; i++)
            hash = hash_mix(hash, words[i]);
    }
    return hash | 1;
}

static bool is_same(const struct object *object, void *other) {
    return object->info.dlpi_phdr == ((const struct object *)other)->info.dlpi_phdr;
}

static bool is_needed_by(const struct object *program, void *object) {
    return program->place == 0 && object_visit_scope(program, is_same, object);
}

/* By what a module defines, not by its name: a user's libmpi_helpers.so is the program. */
static bool is_binding(const struct object *object) {
    static const char *const marks[] = {"rmaguard_open_backend", "mpi_put_", "mpi_put_f08_",
                                        "mpi_put_f08ts_", "_ZN3MPI4InitEv"};
    for (size_t i = 0; object->place > 0 && i < COUNT_OF(marks); i++)
        if (object_find(object, marks[i]))
            return true;
    return false;
}

bool is_cxx_binding(const char *symbol) {
    return symbol && (strncmp(symbol, "_ZN3MPI", strlen("_ZN3MPI")) == 0 ||
                      strncmp(symbol, "_ZNK3MPI", strlen("_ZNK3MPI")) == 0);
}

static void find_cxx_bindings(const struct object *object, struct code_module *module) {
    module->cxx_first = UINTPTR_MAX;
    for (size_t i = 0, count = object_symbol_count(object); i < count; i++) {
        const elf_symbol *symbol = &object->symbols[i];
        if (symbol->st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol->st_info) != STT_FUNC ||
            !is_cxx_binding(object->names + symbol->st_name))
            continue;
        module->cxx_first = smaller(module->cxx_first, module->bias + symbol->st_value);
        module->cxx_end =
            larger(module->cxx_end, module->bias + symbol->st_value + symbol->st_size);
    }
}

static bool imports_fortran_binding(const struct object *object) {
    for (size_t i = 0, count = object_symbol_count(object); i < count; i++)
        if (object->symbols[i].st_shndx == SHN_UNDEF &&
            fnmatch("mpi_win_*_", object->names + object->symbols[i].st_name, 0) == 0)
            return true;
    return false;
}

static void fill(struct code_module *module, const struct object *object, uint64_t identity) {
    *module =
        (struct code_module){identity,
                             object->info.dlpi_addr,
                             .is_plugin = !objects_visit(is_needed_by, (void *)object),
                             .is_binding = is_binding(object),
                             .calls_from_fortran = imports_fortran_binding(object),
                             .is_mpi4py = object->place > 0 && object_find(object, "PyInit_MPI")};
    snprintf(module->name, sizeof module->name, "%s",
             base_name(object->place > 0 ? object->info.dlpi_name : program_invocation_name));
    find_cxx_bindings(object, module);
}

static bool find_record(const struct object *object, void *result) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    uint64_t identity = identity_of(&object->info);
    struct code_module *module = &modules[1 + hash_slot(identity, MODULE_BITS)];
    pthread_mutex_lock(&mutex);
    for (int probe = 1; probe < PROBES && module->identity && module->identity != identity; probe++)
        module++;
    if (module->identity != identity)
        fill(module, object, identity);
    pthread_mutex_unlock(&mutex);
    *(struct code_module **)result = module;
    return true;
}

struct code_module *code_module_of(const void *site) {
    uintptr_t number = (uintptr_t)site >> MODULE_NUMBER_SHIFT;
    struct code_module *module = NULL;
    if (number)
        return number < COUNT_OF(modules) && modules[number].identity ? &modules[number] : NULL;
    object_visit_at(site, find_record, &module);
    return module;
}

const void *site_in_module(const struct code_module *module, const void *code) {
    uintptr_t number = module && module->is_plugin ? (uintptr_t)(module - modules) : 0;
    return (const void *)((uintptr_t)code | number << MODULE_NUMBER_SHIFT);
}

bool site_is_unloaded(const void *site) {
    const struct code_module *module = site != site_code(site) ? code_module_of(site) : NULL;
    return module && module != code_module_of(site_code(site));
}

uint64_t modules_ever_unloaded(void) {
    static _Atomic uint64_t loads_seen;
    static _Atomic uint64_t unloads;
    uint64_t loads = modules_ever_loaded();
    if (UNLIKELY(loads != loads_seen)) {
        unloads = objects_count_loads().unloads;
        loads_seen = loads;
    }
    return unloads;
}
