#include "state/types/cache.h"

#include "mpi/job.h"
#include "report/coverage.h"
#include "state/types/derived.h"

#include <stdlib.h>

static struct freed_handles freed_types;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t freeing_mutex = PTHREAD_MUTEX_INITIALIZER; /* taken before `mutex` */

/* How often MPI_Type_get_contents has given out each handle again: so many frees leave it alive. */
static struct handle_map extra_references;
static bool has_extra_references; /* spares most programs the search */
static bool has_lost_a_reference;

static void destroy(struct datatype *type) {
    typemaps_free(type->owned);
    free(type);
}

static struct datatype *analyse(MPI_Datatype handle) {
    struct datatype *type = calloc(1, sizeof *type);
    if (!type)
        return NULL;
    struct typemap_builder builder = {0};
    const struct typemap *map = derived_typemap(&builder, handle);
    type->handle = (uintptr_t)handle;
    shape_of(handle, &type->shape);
    /* A library that we have misread must not cause a false finding. */
    if (builder.has_failed || map->size != type->shape.size) {
        typemaps_free(builder.made);
        coverage_gap("a datatype could not be taken apart");
    } else {
        type->map = map;
        type->owned = builder.made;
    }
    datatype_complete(type);
    return type;
}

/* Two threads may have analysed one type at once. Returns the record that is kept. */
static struct datatype *enter(struct datatype *type) {
    pthread_mutex_lock(&mutex);
    struct datatype *entered = handle_map_find(&known_types, type->handle);
    if (!entered && handle_map_insert(&known_types, type->handle, type))
        entered = type;
    pthread_mutex_unlock(&mutex);
    if (entered != type)
        destroy(type);
    return entered;
}

struct type_lookup datatype_find(MPI_Datatype handle) {
    struct type_lookup found = {.type = handle_map_find(&known_types, (uintptr_t)handle)};
    struct freed_handle entry;
    if (LIKELY(found.type))
        return found;
    if (handle == MPI_DATATYPE_NULL || !handle)
        return (struct type_lookup){.fault = TYPE_IS_NULL};
    if (freed_handles_find(&freed_types, (uintptr_t)handle, &entry))
        return (struct type_lookup){.fault = TYPE_IS_FREED, .freed = entry.freed};
    if (!type_is_committed(handle))
        return (struct type_lookup){.fault = TYPE_IS_UNCOMMITTED};
    struct contents envelope;
    if (predefined_find(handle, &envelope))
        return (struct type_lookup){.type = handle_map_find(&known_types, (uintptr_t)handle)};
    struct datatype *type = analyse(handle);
    found.type = type ? enter(type) : NULL;
    if (!found.type)
        coverage_gap("there was no memory to analyse a datatype");
    return found;
}

void datatype_note_alive(MPI_Datatype type) {
    freed_handles_forget(&freed_types, (uintptr_t)type);
}

static uintptr_t references_to(MPI_Datatype type) {
    return has_extra_references ? (uintptr_t)handle_map_find(&extra_references, (uintptr_t)type)
                                : 0;
}

static void change_references(MPI_Datatype type, uintptr_t from, uintptr_t to) {
    if (to)
        has_lost_a_reference |= !handle_map_insert(&extra_references, (uintptr_t)type, (void *)to);
    else if (from)
        handle_map_remove(&extra_references, (uintptr_t)type, (void *)from);
}

void datatype_note_borrowed(MPI_Datatype type) {
    const bool was_freed =
        freed_handles_find(&freed_types, (uintptr_t)type, &(struct freed_handle){0});
    datatype_note_alive(type);
    /* MPICH's MPI_Type_get_contents gives out the very handle again, and counts its users. */
    if (library_is_open_mpi() || was_freed)
        return;
    pthread_mutex_lock(&mutex);
    uintptr_t references = references_to(type);
    change_references(type, references, references + 1);
    has_extra_references = true;
    pthread_mutex_unlock(&mutex);
}

/* Returns false for a predefined type, which lives on. */
static bool drop(uintptr_t handle) {
    struct datatype *type = handle_map_find(&known_types, handle);
    if (type && datatype_is_predefined(type))
        return false;
    if (type) {
        handle_map_remove(&known_types, handle, type);
        destroy(type);
    }
    return true;
}

/* The library may have freed the handle's last type by a call of its own. */
void datatype_note_new(MPI_Datatype type) {
    datatype_note_alive(type);
    pthread_mutex_lock(&mutex);
    change_references(type, references_to(type), 0);
    drop((uintptr_t)type);
    pthread_mutex_unlock(&mutex);
}

void datatypes_lock(void) {
    if (job.thread_multiple)
        pthread_mutex_lock(&freeing_mutex);
}

void datatypes_unlock(void) {
    if (job.thread_multiple)
        pthread_mutex_unlock(&freeing_mutex);
}

void datatype_note_freed(MPI_Datatype type, struct callsite call) {
    datatypes_lock();
    pthread_mutex_lock(&mutex);
    uintptr_t references = references_to(type);
    if (references)
        change_references(type, references, references - 1);
    else if (drop((uintptr_t)type) && !has_lost_a_reference)
        freed_handles_add(&freed_types, (uintptr_t)type, (struct freed_handle){.freed = call});
    pthread_mutex_unlock(&mutex);
    datatypes_unlock();
}
