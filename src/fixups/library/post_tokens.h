/* Post and start on a library that counts posts without regard to their sender, as MPICH's ch4
 * device does: a post that comes an epoch early lets the wrong start go on, and the job hangs or
 * its data is wrong. We send each post's token ourselves, and tell the library that it need not. */
#pragma once

#include "mpi/library.h"
#include "mpi/rank_map.h"
#include "state/members.h"

struct post_tokens {
    int tag;             /* 0 where the library matches posts itself */
    bool skips_own_host; /* whose ranks the caller matches in shared memory */
    struct rank_map rank_map;
};

/* Collective. */
struct post_tokens post_tokens_for(MPI_Comm comm, const struct rank_map *rank_map,
                                   bool skips_own_host);

int post_with_tokens(const struct post_tokens *tokens, MPI_Group group, int assertion, MPI_Win win,
                     const struct members *origins);
int start_with_tokens(const struct post_tokens *tokens, MPI_Group group, int assertion, MPI_Win win,
                      const struct members *targets);
