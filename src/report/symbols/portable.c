#include "report/symbols/portable.h"

#include "os/modules.h"
#include "report/symbols/python_places.h"
#include "report/symbols/python_stack.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static char program_path[PATH_MAX];

static void find_program(void) {
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        snprintf(program_path, sizeof program_path, "program");
}

static const char *path_of(const struct dl_phdr_info *module) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_program);
    return *module->dlpi_name ? module->dlpi_name : program_path;
}

/* The size tells apart two builds that have the same path on two hosts. */
static uint64_t identity_of(const struct dl_phdr_info *module) {
    uint64_t size = 0;
    for (int i = 0; i < module->dlpi_phnum; i++)
        size += module->dlpi_phdr[i].p_memsz;
    return hash_text(size, path_of(module));
}

/* The site comes with its address for an offset. */
static int make_relative(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    struct portable_site *site = context;
    if (!module_holds(module, site->offset - module->dlpi_addr))
        return 0;
    site->module = identity_of(module);
    site->offset -= module->dlpi_addr;
    snprintf(site->module_name, sizeof site->module_name, "%s", base_name(path_of(module)));
    return 1;
}

static int make_absolute(struct dl_phdr_info *module, size_t size, void *context) {
    (void)size;
    struct portable_site *site = context;
    if (!module_holds(module, site->offset) || identity_of(module) != site->module)
        return 0;
    site->offset += module->dlpi_addr;
    return 1;
}

struct portable_site portable_site_of(struct callsite site, int rank) {
    struct portable_site portable = {.offset = (uintptr_t)site_code(site.address),
                                     .rank = rank,
                                     .thread = site.thread,
                                     .call = (uint16_t)site.call};
    const struct python_place *place = python_place_at(site.address);
    if (place) {
        portable.is_python = true;
        portable.module = place->file_hash;
        portable.offset = place->line;
        snprintf(portable.module_name, sizeof portable.module_name, "%s", base_name(place->file));
    } else if (site_is_unloaded(site.address)) {
        const struct code_module *module = code_module_of(site.address);
        portable.module = hash_text(0, module->name);
        portable.offset -= module->bias;
        snprintf(portable.module_name, sizeof portable.module_name, "%.*s",
                 (int)sizeof portable.module_name - 1, module->name);
    } else if (site.address) {
        dl_iterate_phdr(make_relative, &portable);
    }
    return portable;
}

const void *portable_site_address(const struct portable_site *site) {
    if (site->is_python) {
        const struct python_place *place = python_place_near(site->module, (unsigned)site->offset);
        return place && place->line == site->offset ? place : NULL;
    }
    struct portable_site found = *site;
    return dl_iterate_phdr(make_absolute, &found) ? (const void *)found.offset : NULL;
}

struct frame portable_site_frame(const struct portable_site *site) {
    if (!site->is_python)
        return (struct frame){.module = site->module_name, .offset = site->offset - 1};
    const struct python_place *place = python_place_near(site->module, (unsigned)site->offset);
    return python_frame(place ? place->file : site->module_name, (unsigned)site->offset, NULL);
}
