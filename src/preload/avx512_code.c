#include "preload/avx512_code.h"

#include "instrument/decoder.h"
#include "os/dlerror_state.h"
#include "os/module_kinds.h"
#include "os/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

struct search {
    avx512_finder *has_avx512;
    bool asks_processor;
    const char *path;
};

/* Intel's libraries leave the question to another of theirs. */
static void note_import(const struct object *object, const struct import *import, void *search) {
    (void)object;
    ((struct search *)search)->asks_processor |= strstr(import->name, "cpu_feature") != NULL;
}

/* Code that chooses at run time is told by Valgrind that there is no AVX-512. Most such code uses
 * xgetbv. For the C library the dynamic loader does. */
static bool needs_avx512(const struct object *object, void *context) {
    static const char xgetbv[] = {0x0f, 0x01, (char)0xd0};
    struct search *search = context;
    const struct dl_phdr_info *info = &object->info;
    bool has_avx512 = false;
    search->path = info->dlpi_name;
    search->asks_processor = HAS_NAME_AMONG(search->path, C_LIBRARY_MODULES, LANGUAGE_MODULES);
    object_visit_imports(object, ALL_IMPORTS, note_import, search);
    for (const ElfW(Phdr) *each = info->dlpi_phdr;
         each < info->dlpi_phdr + info->dlpi_phnum && !search->asks_processor; each++) {
        const uint8_t *code = (const uint8_t *)(info->dlpi_addr + each->p_vaddr);
        if (each->p_type != PT_LOAD || (~each->p_flags & (PF_R | PF_X)))
            continue;
        search->asks_processor = memmem(code, each->p_filesz, xgetbv, sizeof xgetbv);
        has_avx512 |= !search->asks_processor && search->has_avx512(code, each->p_filesz);
    }
    return has_avx512 && !search->asks_processor;
}

const char *object_that_needs_avx512(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%srmaguard/" DECODER_FILE, folder);
    struct dlerror_state saved = dlerror_set_aside();
    void *decoder = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    struct search search = {.has_avx512 =
                                decoder ? (avx512_finder *)dlsym(decoder, AVX512_SYMBOL) : NULL};
    dlerror_restore(saved);
    return search.has_avx512 && objects_visit(needs_avx512, &search) ? search.path : NULL;
}
