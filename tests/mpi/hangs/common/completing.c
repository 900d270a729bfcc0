#include "hangs/common/completing.h"

static int complete_one(enum form form, int count, MPI_Request *requests, int *index,
                        MPI_Status *status) {
    int done = 1;
    if (form == WAIT)
        MPI_Wait(&requests[*index], status);
    else if (form == TEST)
        MPI_Test(&requests[*index], &done, status);
    else if (form == WAITANY)
        MPI_Waitany(count, requests, index, status);
    else
        MPI_Testany(count, requests, index, &done, status);
    return done;
}

int complete(enum form form, int count, MPI_Request *requests, int next, int *indices,
             MPI_Status *statuses) {
    /* Volatile, or gcc takes MPICH's constant for an array that is too short. */
    MPI_Status *volatile list = statuses ? statuses : MPI_STATUSES_IGNORE;
    int done = 1;
    for (int i = 0; i < count; i++)
        indices[i] = i;
    switch (form) {
    case WAITALL:
        MPI_Waitall(count, requests, list);
        return count;
    case TESTALL:
        MPI_Testall(count, requests, &done, list);
        return done ? count : 0;
    case WAITSOME:
        MPI_Waitsome(count, requests, &done, indices, list);
        return done;
    case TESTSOME:
        MPI_Testsome(count, requests, &done, indices, list);
        return done;
    default:
        indices[0] = next;
        return complete_one(form, count, requests, indices,
                            statuses ? statuses : MPI_STATUS_IGNORE);
    }
}
