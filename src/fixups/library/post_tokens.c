#include "fixups/library/post_tokens.h"

#include "fixups/library/faults.h"
#include "mpi/job.h"
#include "transport/tags.h"

struct post_tokens post_tokens_for(MPI_Comm comm, const struct rank_map *rank_map) {
    int tag = library_faults.miscounts_posts ? agree_on_tag(comm) : 0;
    return tag ? (struct post_tokens){tag, rank_map_copy(rank_map)} : (struct post_tokens){0};
}

int post_with_tokens(const struct post_tokens *tokens, MPI_Group group, int assertion, MPI_Win win,
                     const struct members *origins) {
    int error = next_layer.Win_post(group, assertion | MPI_MODE_NOCHECK, win);
    for (int i = 0; i < origins->count && !error && !(assertion & MPI_MODE_NOCHECK); i++)
        error = send_and_forget(NULL, 0, rank_map_at(&tokens->rank_map, origins->ranks[i]),
                                tokens->tag, job.everyone);
    return error;
}

/* The library's own start waits for the posts too. Ours follows its, which may refuse the call. */
int start_with_tokens(const struct post_tokens *tokens, MPI_Group group, int assertion, MPI_Win win,
                      const struct members *targets) {
    int error = next_layer.Win_start(group, assertion | MPI_MODE_NOCHECK, win);
    for (int i = 0; i < targets->count && !error && !(assertion & MPI_MODE_NOCHECK); i++)
        error = library.Recv(NULL, 0, MPI_BYTE, rank_map_at(&tokens->rank_map, targets->ranks[i]),
                             tokens->tag, job.everyone, MPI_STATUS_IGNORE);
    return error;
}
