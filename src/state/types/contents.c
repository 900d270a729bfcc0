#include "state/types/contents.h"

#include <stdlib.h>

/* Where there is a large-count form it must be used: the other fails on types built with one. */
bool contents_read_envelope(MPI_Datatype type, struct contents *contents) {
    *contents = (struct contents){0};
    if (library.Type_get_envelope_c)
        return library.Type_get_envelope_c(type, &contents->integer_count, &contents->address_count,
                                           &contents->large_count, &contents->type_count,
                                           &contents->combiner) == MPI_SUCCESS;
    int counts[3] = {0};
    int error =
        library.Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &contents->combiner);
    contents->integer_count = counts[0];
    contents->address_count = counts[1];
    contents->type_count = counts[2];
    return error == MPI_SUCCESS;
}

bool combiner_is_basic(int combiner) {
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
           combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

static int ask_library(MPI_Datatype type, struct contents *contents) {
    if (library.Type_get_contents_c)
        return library.Type_get_contents_c(type, contents->integer_count, contents->address_count,
                                           contents->large_count, contents->type_count,
                                           contents->integers, contents->addresses,
                                           contents->larges, contents->types);
    return library.Type_get_contents(type, (int)contents->integer_count,
                                     (int)contents->address_count, (int)contents->type_count,
                                     contents->integers, contents->addresses, contents->types);
}

/* The arrays share one block, with the widest numbers first. */
bool contents_read(MPI_Datatype type, struct contents *contents) {
    size_t words = (size_t)(contents->large_count + contents->address_count + contents->type_count);
    contents->larges = malloc(words * sizeof(MPI_Count) +
                              ((size_t)contents->integer_count + 1) * sizeof *contents->integers);
    if (contents->larges) {
        contents->addresses = (MPI_Aint *)(contents->larges + contents->large_count);
        contents->types = (MPI_Datatype *)(contents->addresses + contents->address_count);
        contents->integers = (int *)(contents->larges + words);
    }
    bool is_read = contents->larges && ask_library(type, contents) == MPI_SUCCESS;
    if (!is_read)
        contents->type_count = 0;
    return is_read;
}

void contents_free(struct contents *contents) {
    for (MPI_Count i = 0; i < contents->type_count; i++) {
        struct contents child;
        if (contents_read_envelope(contents->types[i], &child) &&
            !combiner_is_basic(child.combiner))
            library.Type_free(&contents->types[i]);
    }
    free(contents->larges);
}
