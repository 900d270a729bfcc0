#include "fixups/library/post_tokens.h"

#include "fixups/library/faults.h"
#include "model/job.h"

/* A window's tag follows from its id. Those of one communicator never share one, and with this many
 * others hardly ever do. */
enum { FEWEST_TAGS = 1 << 26 };

struct post_tokens post_tokens_for(uint64_t window, const struct roster *roster) {
    if (!library_faults.miscounts_posts || job.everyone == MPI_COMM_NULL ||
        library_highest_tag() < FEWEST_TAGS)
        return (struct post_tokens){0};
    int tags = library_highest_tag() - FIRST_TOKEN_TAG;
    return (struct post_tokens){FIRST_TOKEN_TAG + (int)(window % (uint64_t)tags),
                                roster_copy(roster)};
}

int post_with_tokens(const struct post_tokens *tokens, MPI_Group group, int assertion, MPI_Win win,
                     const struct members *origins) {
    int error = onward.Win_post(group, assertion | MPI_MODE_NOCHECK, win);
    for (int i = 0; i < origins->count && !error && !(assertion & MPI_MODE_NOCHECK); i++)
        error = send_and_forget(NULL, 0, roster_at(&tokens->roster, origins->ranks[i]), tokens->tag,
                                job.everyone);
    return error;
}

/* The library's own start waits for the posts too. Ours follows its, which may refuse the call. */
int start_with_tokens(const struct post_tokens *tokens, MPI_Group group, int assertion, MPI_Win win,
                      const struct members *targets) {
    int error = onward.Win_start(group, assertion | MPI_MODE_NOCHECK, win);
    for (int i = 0; i < targets->count && !error && !(assertion & MPI_MODE_NOCHECK); i++)
        error = library.Recv(NULL, 0, MPI_BYTE, roster_at(&tokens->roster, targets->ranks[i]),
                             tokens->tag, job.everyone, MPI_STATUS_IGNORE);
    return error;
}
