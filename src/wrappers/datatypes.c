/* Making and freeing datatypes. We only note which handles are alive. */
#include "state/types/cache.h"
#include "wrappers/wrappers.h"

#define LAST_OF(arity) ((word[]){REPEAT_##arity(ARGUMENT)})[(arity)-1]

/* Each gives the handle last. */
#define CONSTRUCTOR(name, arity)                                                                   \
    word wrap_##name(PARAMETERS(arity)) {                                                          \
        int error = (int)PASS_TO(next_layer.name, arity);                                          \
        if (error == MPI_SUCCESS)                                                                  \
            datatype_note_new(*(MPI_Datatype *)LAST_OF(arity));                                    \
        return (word)error;                                                                        \
    }
TYPE_CONSTRUCTORS(CONSTRUCTOR)

/* For the constructors that MPI 3 removed, which we do not see. */
int wrap_Type_commit(MPI_Datatype *type) {
    int error = next_layer.Type_commit(type);
    if (error == MPI_SUCCESS)
        datatype_note_alive(*type);
    return error;
}

int wrap_Type_free(MPI_Datatype *type) {
    if (type)
        datatype_note_freed(*type, CALLSITE(CALL_Type_free));
    return next_layer.Type_free(type);
}

static int note_children(MPI_Datatype parent, const MPI_Datatype *children, int error) {
    struct contents envelope;
    if (error != MPI_SUCCESS || !contents_read_envelope(parent, &envelope))
        return error;
    for (MPI_Count i = 0; i < envelope.type_count; i++)
        datatype_note_borrowed(children[i]);
    return error;
}

int wrap_Type_get_contents(MPI_Datatype type, int integer_room, int address_room, int type_room,
                           int *integers, MPI_Aint *addresses, MPI_Datatype *types) {
    return note_children(type, types,
                         next_layer.Type_get_contents(type, integer_room, address_room, type_room,
                                                      integers, addresses, types));
}

int wrap_Type_get_contents_c(MPI_Datatype type, MPI_Count integer_room, MPI_Count address_room,
                             MPI_Count large_room, MPI_Count type_room, int *integers,
                             MPI_Aint *addresses, MPI_Count *larges, MPI_Datatype *types) {
    return note_children(type, types,
                         next_layer.Type_get_contents_c(type, integer_room, address_room,
                                                        large_room, type_room, integers, addresses,
                                                        larges, types));
}

int wrap_File_get_view(MPI_File file, MPI_Offset *start, MPI_Datatype *element, MPI_Datatype *view,
                       char *representation) {
    int error = next_layer.File_get_view(file, start, element, view, representation);
    if (error == MPI_SUCCESS) {
        datatype_note_alive(*element);
        datatype_note_alive(*view);
    }
    return error;
}
