/* Gives new communicators their ids, nearly always without a message. */
#pragma once

#include "mpi/library.h"
#include "state/comms.h"

/* Names MPI_COMM_WORLD and MPI_COMM_SELF. Without this, no communicator is followed. */
void name_first_comms(void);

/* `seed` is the same on every member, and differs for each call that makes communicators.
 * `congruent` has the same members, or is NULL; with one, the child need not be ready for use. */
void name_child(MPI_Comm child, uint64_t seed, const struct comm *congruent);

/* Collective, for a communicator of unknown origin. NULL if some member is outside this job. */
struct comm *name_by_agreement(MPI_Comm comm);

/* `group_of` gives the local or the remote group. False if some member is outside this job. */
bool read_rank_map(__typeof__(PMPI_Comm_group) *group_of, MPI_Comm comm, struct rank_map *rank_map);
