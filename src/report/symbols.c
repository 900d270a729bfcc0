#include "report/symbols.h"

#include "base/modules.h"
#include "report/debug_info.h"
#include "report/python_places.h"
#include "report/python_stack.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

enum { HEADROOM = 64 << 20 };

static Dwfl *session;
static bool is_usable;

/* libdw ends the process if it is refused memory. */
static bool has_headroom(void) {
    void *volatile probe = malloc(HEADROOM);
    bool is_there = probe;
    free(probe);
    return is_there;
}

void symbols_refresh(void) {
    static const Dwfl_Callbacks local_files = {.find_elf = dwfl_linux_proc_find_elf,
                                               .find_debuginfo = debug_info_find};
    is_usable = has_headroom() && (session || (session = dwfl_begin(&local_files)));
    if (!is_usable)
        return;
    dwfl_report_begin(session);
    FILE *maps = fopen("/proc/self/maps", "re");
    if (maps) {
        dwfl_linux_proc_maps_report(session, maps);
        fclose(maps);
    }
    dwfl_report_end(session, NULL, NULL);
}

size_t symbols_describe(const void *address, struct frame *frames, size_t capacity) {
    const struct python_place *place = python_place_at(address);
    if (place) {
        frames[0] = python_frame(place->file, place->line, place->function);
        return 1;
    }
    uintptr_t inside_call = (uintptr_t)address - 1;
    struct frame bare = {.offset = inside_call};
    Dl_info info;
    struct link_map *map = NULL;
    if (dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) && map) {
        bare.module = base_name(info.dli_fname);
        bare.offset -= map->l_addr;
    }
    Dwfl_Module *module = is_usable ? dwfl_addrmodule(session, inside_call) : NULL;
    return debug_info_describe(module, inside_call, bare, frames, capacity);
}
