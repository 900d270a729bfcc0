/* Gives new communicators their ids, nearly always without a message. */
#pragma once

#include "mpi/library.h"
#include "state/comms.h"

/* MPI_COMM_WORLD and MPI_COMM_SELF. Without this, no communicator is followed. */
void name_first_comms(void);

/* `seed` is the same on every member, and differs for each call that makes communicators.
 * `congruent` has the same members, or is NULL; with one, the child need not be ready for use. */
void name_child(MPI_Comm child, uint64_t seed, const struct comm *congruent);

/* Collective, for one whose origin we cannot tell. NULL if some member is outside this job. */
struct comm *name_by_agreement(MPI_Comm comm);

/* False if some member is outside this job, or there is no memory. */
bool rank_map_of_group(MPI_Group members, struct rank_map *rank_map);
