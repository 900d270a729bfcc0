#include "fixups/library/post_tokens.h"

#include "mpi/job.h"
#include "transport/host.h"
#include "transport/tags.h"

struct post_tokens post_tokens_for(MPI_Comm comm, const struct rank_map *rank_map,
                                   bool skips_own_host) {
    int tag = agree_on_tag(comm);
    return tag ? (struct post_tokens){tag, skips_own_host, rank_map_copy(rank_map)}
               : (struct post_tokens){0};
}

/* The rank in MPI_COMM_WORLD to exchange a token with, or MPI_PROC_NULL. */
static int peer_for(const struct post_tokens *tokens, int rank, int assertion) {
    int peer = rank_map_at(&tokens->rank_map, rank);
    return assertion & MPI_MODE_NOCHECK || (tokens->skips_own_host && node_rank_of(peer) >= 0)
               ? MPI_PROC_NULL
               : peer;
}

int post_with_tokens(const struct post_tokens *tokens, MPI_Group group, int assertion, MPI_Win win,
                     const struct members *origins) {
    int error = next_layer.Win_post(group, assertion | MPI_MODE_NOCHECK, win);
    for (int i = 0; i < origins->count && !error; i++) {
        int peer = peer_for(tokens, origins->ranks[i], assertion);
        if (peer != MPI_PROC_NULL)
            error = send_and_forget(NULL, 0, peer, tokens->tag, job.everyone);
    }
    return error;
}

/* The library's own start waits for the posts too. Ours follows its, which may refuse the call. */
int start_with_tokens(const struct post_tokens *tokens, MPI_Group group, int assertion, MPI_Win win,
                      const struct members *targets) {
    int error = next_layer.Win_start(group, assertion | MPI_MODE_NOCHECK, win);
    for (int i = 0; i < targets->count && !error; i++) {
        int peer = peer_for(tokens, targets->ranks[i], assertion);
        if (peer != MPI_PROC_NULL)
            error =
                library.Recv(NULL, 0, MPI_BYTE, peer, tokens->tag, job.everyone, MPI_STATUS_IGNORE);
    }
    return error;
}
