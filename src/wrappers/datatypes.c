/* Making and freeing datatypes. Only the life of handles is noted, and no observer is told. */
#include "state/types/cache.h"
#include "wrappers/wrappers.h"

/* A commit shows a type from a constructor that MPI 3 removed, which is not intercepted. */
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

/* Every constructor gives the new handle last. */
INLINE int create(const struct call_context *call) {
    int error = pass_on(call);
    if (error == MPI_SUCCESS)
        datatype_note_new(*LAST_ARGUMENT(call, MPI_Datatype *));
    return error;
}

/* clang-format off */
int wrap_Type_contiguous(PARAMETERS(3)) { return create(CALL_CONTEXT(Type_contiguous, ARGUMENTS(3))); }
int wrap_Type_contiguous_c(PARAMETERS(3)) { return create(CALL_CONTEXT(Type_contiguous_c, ARGUMENTS(3))); }
int wrap_Type_vector(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_vector, ARGUMENTS(5))); }
int wrap_Type_vector_c(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_vector_c, ARGUMENTS(5))); }
int wrap_Type_create_hvector(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_hvector, ARGUMENTS(5))); }
int wrap_Type_create_hvector_c(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_hvector_c, ARGUMENTS(5))); }
int wrap_Type_indexed(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_indexed, ARGUMENTS(5))); }
int wrap_Type_indexed_c(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_indexed_c, ARGUMENTS(5))); }
int wrap_Type_create_hindexed(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_hindexed, ARGUMENTS(5))); }
int wrap_Type_create_hindexed_c(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_hindexed_c, ARGUMENTS(5))); }
int wrap_Type_create_indexed_block(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_indexed_block, ARGUMENTS(5))); }
int wrap_Type_create_indexed_block_c(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_indexed_block_c, ARGUMENTS(5))); }
int wrap_Type_create_hindexed_block(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_hindexed_block, ARGUMENTS(5))); }
int wrap_Type_create_hindexed_block_c(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_hindexed_block_c, ARGUMENTS(5))); }
int wrap_Type_create_struct(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_struct, ARGUMENTS(5))); }
int wrap_Type_create_struct_c(PARAMETERS(5)) { return create(CALL_CONTEXT(Type_create_struct_c, ARGUMENTS(5))); }
int wrap_Type_create_subarray(PARAMETERS(7)) { return create(CALL_CONTEXT(Type_create_subarray, ARGUMENTS(7))); }
int wrap_Type_create_subarray_c(PARAMETERS(7)) { return create(CALL_CONTEXT(Type_create_subarray_c, ARGUMENTS(7))); }
int wrap_Type_create_darray(PARAMETERS(10)) { return create(CALL_CONTEXT(Type_create_darray, ARGUMENTS(10))); }
int wrap_Type_create_darray_c(PARAMETERS(10)) { return create(CALL_CONTEXT(Type_create_darray_c, ARGUMENTS(10))); }
int wrap_Type_create_resized(PARAMETERS(4)) { return create(CALL_CONTEXT(Type_create_resized, ARGUMENTS(4))); }
int wrap_Type_create_resized_c(PARAMETERS(4)) { return create(CALL_CONTEXT(Type_create_resized_c, ARGUMENTS(4))); }
int wrap_Type_dup(PARAMETERS(2)) { return create(CALL_CONTEXT(Type_dup, ARGUMENTS(2))); }
int wrap_Type_create_f90_integer(PARAMETERS(2)) { return create(CALL_CONTEXT(Type_create_f90_integer, ARGUMENTS(2))); }
int wrap_Type_create_f90_real(PARAMETERS(3)) { return create(CALL_CONTEXT(Type_create_f90_real, ARGUMENTS(3))); }
int wrap_Type_create_f90_complex(PARAMETERS(3)) { return create(CALL_CONTEXT(Type_create_f90_complex, ARGUMENTS(3))); }
/* clang-format on */
