#include "report/symbols.h"

#include "base/modules.h"
#include "base/own_stack.h"
#include "report/debug_info.h"
#include "report/python_places.h"
#include "report/python_stack.h"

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

void symbols_begin(bool reads_debug_info) {
    static const Dwfl_Callbacks local_files = {.find_elf = dwfl_linux_proc_find_elf,
                                               .find_debuginfo = debug_info_find};
    is_usable =
        reads_debug_info && has_headroom() && (session || (session = dwfl_begin(&local_files)));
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

static size_t describe(const void *address, struct frame *frames, size_t capacity) {
    const struct python_place *place = python_place_at(address);
    if (place) {
        frames[0] = python_frame(place->file, place->line, place->function);
        return 1;
    }
    uintptr_t inside_call = (uintptr_t)address - 1;
    struct frame bare = {.offset = inside_call};
    struct code_location location;
    if (module_locate(address, &location)) {
        bare.module = base_name(location.file);
        bare.offset -= location.bias;
    }
    Dwfl_Module *module = is_usable ? dwfl_addrmodule(session, inside_call) : NULL;
    return debug_info_describe(module, inside_call, bare, frames, capacity);
}

struct request {
    const void *address;
    struct frame *frames;
    size_t count; /* at first the capacity */
};

static void serve(void *context) {
    struct request *request = context;
    request->count = describe(request->address, request->frames, request->count);
}

size_t symbols_describe(const void *address, struct frame *frames, size_t capacity) {
    struct request request = {address, frames, capacity};
    run_on_own_stack(serve, &request);
    return request.count;
}
