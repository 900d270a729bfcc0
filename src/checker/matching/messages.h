/* What the matching of one rank tells that of another, through the control channel. */
#pragma once

#include "checker/matching/remote_call.h"

enum message_topic {
    MESSAGE_ASSERTION,   /* a start or post that may disagree with its partner on NOCHECK */
    MESSAGE_FINAL_COUNT, /* the last start or post that named the receiver */
    MESSAGE_COLLECTIVE,  /* a collective call that the sender's earlier ones did not predict */
    MESSAGE_LOCKED,      /* the sender has the receiver locked */
    MESSAGE_EXPOSED,     /* the sender's window is exposed */
};

struct matching_message {
    uint64_t window;
    /* For a collective call, the id of its sequence. For a lock or an exposure, the receiver's
     * latest epoch that the sender had heard of. */
    uint64_t reference;
    struct remote_call call;
    int32_t sender; /* its rank in the window */
    uint8_t topic;
    uint8_t side;
    bool is_early; /* a NOCHECK start that found its target not exposed */
};

/* A list of messages about calls that this rank has yet to make, oldest first. */
struct kept_message {
    struct matching_message message;
    struct kept_message *next;
};

/* Drops the message if the list is long: the older ones will show the same fault. */
void kept_add(struct kept_message **list, const struct matching_message *message);

/* Takes out the oldest message about call `number` or an earlier one. */
bool kept_take(struct kept_message **list, uint64_t number, struct matching_message *message);

void kept_clear(struct kept_message **list);
