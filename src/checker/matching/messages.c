#include "checker/matching/messages.h"

#include <stdlib.h>
#include <utlist.h>

enum { MOST_KEPT = 64 };

void kept_add(struct kept_message **list, const struct matching_message *message) {
    struct kept_message *kept = NULL;
    int count = 0;
    LL_COUNT(*list, kept, count);
    if (count < MOST_KEPT && (kept = malloc(sizeof *kept))) {
        kept->message = *message;
        LL_APPEND(*list, kept);
    }
}

bool kept_take(struct kept_message **list, uint64_t number, struct matching_message *message) {
    struct kept_message *kept = *list;
    while (kept && kept->message.call.number > number)
        kept = kept->next;
    if (!kept)
        return false;
    *message = kept->message;
    LL_DELETE(*list, kept);
    free(kept);
    return true;
}

void kept_clear(struct kept_message **list) {
    for (struct matching_message dropped; kept_take(list, UINT64_MAX, &dropped);)
        continue;
}
