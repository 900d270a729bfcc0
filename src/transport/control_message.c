#include "transport/control_message.h"

#include <stdlib.h>

enum { QUEUE_CAPACITY = 64 };

struct kept_message {
    struct control_message message;
    struct kept_message *next;
};

void queue_put(struct message_queue *queue, const struct control_message *message) {
    struct kept_message **end = &queue->first;
    int count = 0;
    for (; *end; end = &(*end)->next)
        count++;
    if (count < QUEUE_CAPACITY && (*end = malloc(sizeof **end)))
        **end = (struct kept_message){*message, NULL};
}

bool queue_take(struct message_queue *queue, uint64_t number, struct control_message *message) {
    for (struct kept_message **link = &queue->first; *link; link = &(*link)->next) {
        struct kept_message *kept = *link;
        if (kept->message.remote_call.number > number)
            continue;
        *message = kept->message;
        *link = kept->next;
        free(kept);
        return true;
    }
    return false;
}

void queue_empty(struct message_queue *queue) {
    for (struct control_message dropped; queue_take(queue, UINT64_MAX, &dropped);)
        continue;
}
