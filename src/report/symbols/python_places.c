#include "report/symbols/python_places.h"

#include "os/imports.h"
#include "os/modules.h"
#include "util/hash.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The functions of CPython that we use. They are looked up in the process, and nothing is known of
 * its structures, so one build serves every version from 3.9 on. */
static struct python_api {
    /* These need no GIL. */
    void *(*running_thread)(void); /* before 3.12, whichever thread has the GIL */
    void *(*own_thread)(void);
    void (*dump_traceback)(int fd, void *thread); /* NULL if hidden, or if it needs the GIL */
    void (*take_gil)(void *thread);

    void *(*release_gil)(void);
    void *(*current_frame)(void);
    void *(*frame_code)(void *frame);
    int (*frame_line)(void *frame);
    int (*frame_position)(void *frame); /* the instruction where that is quicker, or the line */
    void *(*attribute)(void *object, const char *name);
    void *(*encode)(void *text);
    const char *(*bytes_of)(void *bytes);
    void (*release)(void *object);
    void (*fetch_error)(void **type, void **value, void **traceback);
    void (*restore_error)(void *type, void *value, void *traceback);
    /* NULL unless making a frame's object can start the collector, which runs program code. */
    int (*pause_collector)(void);
    int (*resume_collector)(void);
} python;

#define FIND(field, name) (api.field = (__typeof__(api.field))process_symbol(name))

/* Fills in `python`. False if the process has no CPython, or one that is too old. */
static bool python_api_find(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct python_api api = {0};
    const char *(*version)(void) = (const char *(*)(void))process_symbol("Py_GetVersion");
    bool is_whole =
        version &&
        (FIND(running_thread, "PyThreadState_GetUnchecked") ||
         FIND(running_thread, "_PyThreadState_UncheckedGet")) &&
        FIND(own_thread, "PyGILState_GetThisThreadState") &&
        FIND(take_gil, "PyEval_RestoreThread") && FIND(release_gil, "PyEval_SaveThread") &&
        FIND(current_frame, "PyEval_GetFrame") && FIND(frame_code, "PyFrame_GetCode") &&
        FIND(frame_line, "PyFrame_GetLineNumber") && FIND(attribute, "PyObject_GetAttrString") &&
        FIND(encode, "PyUnicode_EncodeFSDefault") && FIND(bytes_of, "PyBytes_AsString") &&
        FIND(release, "Py_DecRef") && FIND(fetch_error, "PyErr_Fetch") &&
        FIND(restore_error, "PyErr_Restore");
    /* This came with 3.11. Before it, a traceback was written by counting references. */
    if (FIND(frame_position, "PyFrame_GetLasti"))
        FIND(dump_traceback, "_Py_DumpTraceback");
    else
        api.frame_position = api.frame_line;
    if (is_whole && strncmp(version(), "3.11.", strlen("3.11.")) == 0)
        is_whole = FIND(pause_collector, "PyGC_Disable") && FIND(resume_collector, "PyGC_Enable");
    pthread_mutex_lock(&mutex);
    if (is_whole && !python.release_gil)
        python = api;
    pthread_mutex_unlock(&mutex);
    return is_whole;
}

enum { PLACE_BITS = 14, PROBES = 16 };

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

static char *copy_attribute(void *code, const char *name) {
    void *text = python.attribute(code, name);
    void *bytes = text ? python.encode(text) : NULL;
    const char *characters = bytes ? python.bytes_of(bytes) : NULL;
    char *copy = characters ? strdup(characters) : NULL;
    python.release(bytes);
    python.release(text);
    return copy;
}

static COLD const struct python_place *add_place(void *frame, void *code, int position) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; /* there are builds without a GIL */
    void *error[3]; /* A destructor may call MPI while an exception is on its way. */
    python.fetch_error(&error[0], &error[1], &error[2]);
    char *file = copy_attribute(code, "co_filename");
    char *function = file ? copy_attribute(code, "co_name") : NULL;
    python.restore_error(error[0], error[1], error[2]);
    int line = python.frame_line(frame);

    pthread_mutex_lock(&mutex);
    bool is_known = false;
    struct python_place *place = file && line > 0 ? probe(code, position, &is_known) : NULL;
    if (place && !is_known) {
        place->position = position;
        place->line = (unsigned)line;
        place->file = file;
        place->function = function;
        place->file_hash = hash_text(0, file);
        atomic_store_explicit(&place->code, python.frame_code(frame), memory_order_release);
    } else {
        free(file);
        free(function);
    }
    pthread_mutex_unlock(&mutex);
    return place;
}

static const struct python_place *place_of(void *frame) {
    void *code = python.frame_code(frame);
    python.release(code); /* the frame has a reference too */
    int position = python.frame_position(frame);
    bool is_known = false;
    const struct python_place *place = probe(code, position, &is_known);
    return LIKELY(is_known) || !place ? place : add_place(frame, code, position);
}

/* With the GIL. */
static const struct python_place *current_place(void) {
    bool was_collecting = python.pause_collector && python.pause_collector();
    void *frame = python.current_frame();
    const struct python_place *place = frame ? place_of(frame) : NULL;
    if (was_collecting)
        python.resume_collector();
    return place;
}

static void *release_gil(void) {
    store_relaxed(python_released_at, current_place());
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
const struct python_place *python_place_of_call(void) {
    void *running = python.running_thread();
    return running && running == python.own_thread() ? current_place()
                                                     : load_relaxed(python_released_at);
}

const struct python_place *python_place_at(const void *address) {
    return (uintptr_t)address - (uintptr_t)places < sizeof places ? address : NULL;
}

const struct python_place *python_place_near(uint64_t file_hash, unsigned line) {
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
