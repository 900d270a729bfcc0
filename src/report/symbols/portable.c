#include "report/symbols/portable.h"

#include "os/modules.h"
#include "os/own_stack.h"
#include "report/symbols/python_places.h"
#include "report/symbols/python_stack.h"
#include "report/symbols/stack_table.h"
#include "util/arithmetic.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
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
static uint32_t identity_of(const struct dl_phdr_info *module) {
    uint64_t size = 0;
    for (int i = 0; i < module->dlpi_phnum; i++)
        size += module->dlpi_phdr[i].p_memsz;
    return (uint32_t)hash_text(size, path_of(module));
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

static struct portable_site portable_place(const void *address) {
    struct portable_site portable = {.offset = (uintptr_t)site_code(address)};
    const struct python_place *place = python_place_at(address);
    if (place) {
        portable.is_python = true;
        portable.module = place->file_hash;
        portable.offset = place->line;
        snprintf(portable.module_name, sizeof portable.module_name, "%s", base_name(place->file));
    } else if (site_is_unloaded(address)) {
        const struct code_module *module = code_module_of(address);
        portable.module = (uint32_t)hash_text(0, module->name);
        portable.offset -= module->bias;
        snprintf(portable.module_name, sizeof portable.module_name, "%.*s",
                 (int)sizeof portable.module_name - 1, module->name);
    } else if (address) {
        dl_iterate_phdr(make_relative, &portable);
    }
    return portable;
}

/* A frame of a shared stack. Two strings follow: the module's name, or the Python file and
 * function.
 */
struct shared_frame {
    uint32_t module;
    uint32_t offset;
    uint16_t size; /* with the strings; a multiple of 8 */
    bool is_python;
    char strings[];
};

/* False if there is no room. */
static bool append_frame(struct shared_stack *stack, const void *address) {
    const struct portable_site place = portable_place(address);
    const struct python_place *python = python_place_at(address);
    const char *name = python ? python->file : place.module_name;
    const char *function = python && python->function ? python->function : "";
    size_t size = round_up(sizeof(struct shared_frame) + strlen(name) + strlen(function) + 2, 8);
    if (stack->size + size > LARGEST_SHARED_STACK)
        return false;
    struct shared_frame *frame = (void *)((char *)stack + stack->size);
    frame->module = place.module;
    frame->offset = (uint32_t)place.offset;
    frame->size = (uint16_t)size;
    frame->is_python = place.is_python;
    stpcpy(stpcpy(frame->strings, name) + 1, function);
    stack->size += (uint32_t)size;
    stack->id =
        (uint32_t)hash_mix(hash_text(hash_mix(stack->id, place.module), function), place.offset);
    stack->id += !stack->id;
    return true;
}

static void share_stack(void *site) {
    const int saved_errno = errno;
    uint64_t bytes[LARGEST_SHARED_STACK / sizeof(uint64_t)];
    struct shared_stack *stack = (void *)bytes;
    *stack = (struct shared_stack){.size = sizeof *stack};
    const void *places[MAX_STACK];
    for (size_t i = 0, count = site_places(site, places); i < count; i++)
        if ((i == 0 || python_place_at(places[i]) || code_module_of(places[i])) &&
            !append_frame(stack, places[i]))
            break;
    stack_table_add(stack);
    stack_at(site)->id = stack->id;
    errno = saved_errno;
}

struct portable_site portable_site_of(struct callsite site, int rank) {
    struct portable_site portable = portable_place(site_place(site.address));
    const struct stack_node *node = stack_at(site.address);
    if (node && !node->id)
        run_on_own_stack(share_stack, (void *)site.address);
    portable.stack = node ? node->id : 0;
    portable.rank = rank;
    portable.thread = site.thread;
    portable.call = (uint16_t)site.call;
    return portable;
}

static struct known_place native_place(uint32_t module, uint64_t offset, const char *name) {
    struct portable_site found = {.module = module, .offset = offset};
    return (struct known_place){dl_iterate_phdr(make_absolute, &found) ? (const void *)found.offset
                                                                       : NULL,
                                {.module = name, .offset = offset - 1}};
}

size_t shared_stack_places(uint32_t id, struct known_place places[MAX_STACK]) {
    const struct shared_stack *stack = stack_table_find(id);
    size_t count = 0;
    for (size_t at = sizeof *stack; stack && at < stack->size && count < MAX_STACK;) {
        const struct shared_frame *frame = (const void *)((const char *)stack + at);
        const char *function = frame->strings + strlen(frame->strings) + 1;
        places[count++] =
            frame->is_python
                ? (struct known_place){.frame = python_frame(frame->strings, frame->offset,
                                                             *function ? function : NULL)}
                : native_place(frame->module, frame->offset, frame->strings);
        at += frame->size;
    }
    return count;
}

size_t portable_site_places(const struct portable_site *site,
                            struct known_place places[MAX_STACK]) {
    size_t count = shared_stack_places(site->stack, places);
    if (count > 0)
        return count;
    if (!site->is_python) {
        places[0] = native_place(site->module, site->offset, site->module_name);
        return 1;
    }
    const unsigned line = (unsigned)site->offset;
    const struct python_place *near = python_place_near(site->module, line);
    places[0] = (struct known_place){
        .frame = python_frame(near ? near->file : site->module_name, line,
                              near && near->line == line ? near->function : NULL)};
    return 1;
}
