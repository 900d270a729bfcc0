#include "report/symbols/python_places.h"

#include "os/imports.h"
#include "os/modules.h"
#include "report/symbols/call_stacks.h"
#include "report/symbols/python_api.h"
#include "util/hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { PLACE_BITS = 17, PROBES = 16 };

/* Every line that runs is traced, so these may not crowd out the places that call MPI. */
enum { MOST_TRACED_PLACES = 1 << (PLACE_BITS - 1) };

void (*python_before_call)(void);

static struct python_place places[(1 << PLACE_BITS) + PROBES];

/* Pairs with the release in add_place. */
static void *code_of(const struct python_place *place) {
    return atomic_load_explicit(&place->code, memory_order_acquire);
}

/* The place's entry, or else the free one where it belongs. NULL if the table is too crowded. The
 * table is hand-made, since an entry's address is its site and each MPI call reads it. */
INLINE struct python_place *probe(const void *code, int position, bool *is_known) {
    struct python_place *first =
        &places[hash_slot((uintptr_t)code ^ (uint64_t)position << 40, PLACE_BITS)];
    for (struct python_place *place = first; place < first + PROBES; place++) {
        const void *found = code_of(place);
        *is_known = found == code && place->position == position;
        if (*is_known || !found)
            return place;
    }
    return NULL;
}

static COLD struct python_place *add_place(void *frame, void *code, int position) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* there are builds without a GIL */
    char *file = python_copy_attribute(code, "co_filename");
    char *function = file ? python_copy_attribute(code, "co_name") : NULL;
    int line = python.frame_line(frame);

    pthread_mutex_lock(&mutex);
    bool is_known = false;
    struct python_place *place = file && line > 0 ? probe(code, position, &is_known) : NULL;
    if (place && !is_known) {
        place->position = position;
        place->line = (unsigned)line;
        place->file = file;
        place->function = function;
        place->file_hash = (uint32_t)hash_text(0, file);
        atomic_store_explicit(&place->code, python.frame_code(frame), memory_order_release);
    } else {
        free(file);
        free(function);
    }
    pthread_mutex_unlock(&mutex);
    return place;
}

static struct python_place *place_of(void *frame, bool is_traced) {
    static _Atomic size_t traced_places;
    void *code = python.frame_code(frame);
    python.release(code); /* the frame has a reference too */
    int position = python.frame_position(frame);
    bool is_known = false;
    struct python_place *place = probe(code, position, &is_known);
    if (LIKELY(is_known) || !place)
        return place;
    return is_traced && traced_places++ >= MOST_TRACED_PLACES ? NULL
                                                              : add_place(frame, code, position);
}

static NOINLINE const void *stack_from(void *frame, const struct python_place *first,
                                       bool is_traced) {
    const void *stack[MAX_STACK] = {first};
    size_t depth = 1;
    void *caller = python.frame_caller(frame);
    while (caller && depth < MAX_STACK && (stack[depth] = place_of(caller, is_traced))) {
        void *next = python.frame_caller(caller);
        python.release(caller);
        caller = next;
        depth++;
    }
    bool is_whole = !caller || depth == MAX_STACK;
    python.release(caller);
    return is_whole ? (is_traced ? stack_of_access : stack_of)(stack, depth) : first;
}

const void *python_site_of(void *frame) {
    const bool is_traced = frame;
    bool was_collecting = python.pause_collector && python.pause_collector();
    frame = frame ? frame : python.current_frame();
    struct python_place *place = frame ? place_of(frame, is_traced) : NULL;
    const void *site = place && (load_relaxed(place->is_at_fault) || keeps_stack(&place->calls))
                           ? stack_from(frame, place, is_traced)
                           : place;
    if (was_collecting)
        python.resume_collector();
    return site;
}

void python_place_keep_stacks(const void *place) {
    store_relaxed(((struct python_place *)place)->is_at_fault, true);
}

static void *release_gil(void) {
    store_relaxed(python_released_at, python_site_of(NULL));
    if (UNLIKELY(python_before_call))
        python_before_call();
    return python.release_gil();
}

static void take_gil(void *thread) {
    store_relaxed(python_released_at, NULL);
    python.take_gil(thread);
}

bool python_places_follow(const void *inside) {
    static _Atomic bool is_following;
    if (is_following)
        return true;
    if (!python_api_find())
        return false;
    const struct redirection hooks[] = {
        {"PyEval_RestoreThread", (any_function)take_gil, (any_function)python.take_gil},
        {"PyEval_SaveThread", (any_function)release_gil, (any_function)python.release_gil}};
    if (imports_redirect_in(hooks, COUNT_OF(hooks),
                            (struct import_scope){.caller = inside, .is_caller_only = true}))
        is_following = true;
    return true;
}

/* mpi4py keeps the GIL for short calls, and a callback takes it again. */
const void *python_place_of_call(void) {
    void *running = python.running_thread();
    return running && running == python.own_thread() ? python_site_of(NULL)
                                                     : load_relaxed(python_released_at);
}

const struct python_place *python_place_at(const void *address) {
    return (uintptr_t)address - (uintptr_t)places < sizeof places ? address : NULL;
}

const struct python_place *python_place_near(uint32_t file_hash, unsigned line) {
    const struct python_place *nearest = NULL;
    for (const struct python_place *place = places; place < places + COUNT_OF(places); place++)
        if (code_of(place) && place->file_hash == file_hash && (!nearest || place->line == line))
            nearest = place;
    return nearest;
}

void python_dump_traceback(int fd) {
    void *thread = python.dump_traceback ? python.own_thread() : NULL;
    if (thread)
        python.dump_traceback(fd, thread);
}
