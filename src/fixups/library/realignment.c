#include "fixups/library/realignment.h"

#include "fixups/library/faults.h"

#include <stdlib.h>

/* One maximum gives both ends of a range, since the complement reverses the order. */
struct survey {
    int64_t is_affected;
    int64_t is_invalid;
    int64_t lacks_memory;
    int64_t most[3];
    int64_t least_inverted[3];
};

static bool are_alike(const struct survey *survey) {
    for (size_t i = 0; i < COUNT_OF(survey->most); i++)
        if (survey->most[i] != ~survey->least_inverted[i])
            return false;
    return true;
}

static struct realignment *share_geometries(MPI_Comm comm, const struct survey *survey,
                                            struct geometry own, struct realignment *realignment) {
    if (!are_alike(survey)) {
        realignment->rank_mask = ~0U;
        library.Allgather(&own, sizeof own, MPI_BYTE, realignment->geometries, sizeof own, MPI_BYTE,
                          comm);
        return realignment;
    }
    realignment->geometries[0] = own;
    struct realignment *smaller = realloc(realignment, sizeof *realignment + sizeof own);
    return smaller ? smaller : realignment;
}

int realign(MPI_Comm comm, bool is_allocated, struct placement *placement,
            struct realignment **made) {
    const MPI_Aint alignment = library_faults.base_alignment;
    int ranks = 0;
    int rank = 0;
    library.Comm_size(comm, &ranks);
    library.Comm_rank(comm, &rank);
    bool is_invalid =
        placement->size < 0 || placement->size > INTPTR_MAX - alignment || placement->unit <= 0;
    struct geometry own = {placement->size, placement->unit, 0};
    if (!is_allocated && own.size > 0)
        own.lead = (MPI_Aint)((uintptr_t)placement->base % (uintptr_t)alignment);
    MPI_Aint padding = is_allocated ? (alignment - own.size % alignment) % alignment : 0;

    struct realignment *realignment = malloc(sizeof *realignment + (size_t)ranks * sizeof own);
    struct survey survey = {own.lead || padding,
                            is_invalid,
                            !realignment,
                            {own.size, own.unit, own.lead},
                            {~own.size, ~own.unit, ~own.lead}};
    library.Allreduce(MPI_IN_PLACE, &survey, sizeof survey / sizeof(int64_t), MPI_INT64_T, MPI_MAX,
                      comm);
    bool is_needed = survey.is_affected && !survey.is_invalid;
    if (!is_needed || survey.lacks_memory || !realignment) {
        free(realignment);
        return is_needed ? MPI_ERR_NO_MEM : MPI_SUCCESS;
    }

    *realignment = (struct realignment){.converts = !is_allocated,
                                        .base = placement->base,
                                        .ranks = ranks,
                                        .rank = rank,
                                        .unit_attribute = (int)own.unit};
    *made = share_geometries(comm, &survey, own, realignment);
    placement->size += own.lead + padding;
    if (own.lead) {
        placement->base = (void *)((uintptr_t)placement->base - (uintptr_t)own.lead);
        placement->unit = 1;
    }
    return MPI_SUCCESS;
}

bool realigned_attribute(struct realignment *realignment, int key, void **in_c,
                         MPI_Aint *in_fortran) {
    const struct geometry *own = geometry_of(realignment, realignment->rank);
    if (key == MPI_WIN_SIZE) {
        *in_c = (void *)&own->size;
        *in_fortran = own->size;
    } else if (key == MPI_WIN_BASE && realignment->converts) {
        *in_c = realignment->base;
        *in_fortran = (MPI_Aint)realignment->base;
    } else if (key == MPI_WIN_DISP_UNIT) {
        *in_c = &realignment->unit_attribute;
        *in_fortran = own->unit;
    } else {
        return false;
    }
    return true;
}
