/* What one rank tells another. Nobody ever waits for a letter. */
#pragma once

#include "checker/matching/remote_call.h"

enum message_kind {
    MESSAGE_ASSERTION,      /* a start or post that may disagree with its partner on NOCHECK */
    MESSAGE_FINAL_COUNT,    /* the last start or post that named the reader */
    MESSAGE_SEQUENCE_ENTRY, /* a collective call that its writer's past did not foretell */
    MESSAGE_LOCKED,         /* the writer has the reader locked */
    MESSAGE_EXPOSED,        /* the writer's window is exposed */
    MESSAGE_SUBSCRIPTION,   /* the writer has a copy of the reader's regions */
    MESSAGE_DETACHED,       /* the reader's copy of the writer's regions is out of date */
};

struct control_message {
    uint64_t window;
    /* An appointment's agenda. For a lock or an exposure, the reader's latest epoch that the writer
     * had heard of. For a subscription, the count of detaches in the copy. */
    uint64_t reference;
    struct remote_call remote_call;
    int32_t writer; /* its rank in the window */
    uint8_t kind;
    uint8_t side;
    bool is_early; /* a NOCHECK start that found its target not exposed */
};

/* Letters about calls that the reader has yet to make, oldest first. All zeros is empty. */
struct message_queue {
    struct kept_message *first;
};

/* Drops the letter if the tray is full: the older ones will show the same fault. */
void queue_put(struct message_queue *queue, const struct control_message *message);

/* Takes out the oldest letter about call `number` or an earlier one. */
bool queue_take(struct message_queue *queue, uint64_t number, struct control_message *message);

void queue_empty(struct message_queue *queue);
