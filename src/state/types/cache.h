/* The datatypes that operations have used, each analysed once, and those that were freed. */
#pragma once

#include "state/freed_handles.h"
#include "state/types/predefined.h"

/* For a fast path that has a slower one to fall back on: may be NULL for a known type. */
INLINE struct datatype *datatype_peek(MPI_Datatype type) {
    return handle_map_peek_twice(&known_types, (uintptr_t)type);
}

struct type_lookup datatype_find(MPI_Datatype type);

/* The library has given the program this handle, for a new type. */
void datatype_note_new(MPI_Datatype type);

/* The library has given the program this handle, for a type that we may know. */
void datatype_note_alive(MPI_Datatype type);

/* As datatype_note_alive, for a handle from MPI_Type_get_contents, which the program must free. */
void datatype_note_borrowed(MPI_Datatype type);

/* Between these no thread frees a type. One may free that of a call which has begun in another. */
void datatypes_lock(void);
void datatypes_unlock(void);

/* Before the library's MPI_Type_free, since another thread may get the handle at once. */
void datatype_note_freed(MPI_Datatype type, struct callsite call);
