/* What one rank tells another. Nobody ever waits for a letter. */
#pragma once

#include "checker/matching/remote_call.h"

enum letter_kind {
    LETTER_ASSERTION,    /* a start or post that may disagree with its partner on NOCHECK */
    LETTER_FAREWELL,     /* the last start or post that named the reader */
    LETTER_APPOINTMENT,  /* a collective call that its writer's past did not foretell */
    LETTER_LOCKED,       /* the writer has the reader locked */
    LETTER_EXPOSED,      /* the writer's window is exposed */
    LETTER_SUBSCRIPTION, /* the writer has a copy of the reader's regions */
    LETTER_DETACHED,     /* the reader's copy of the writer's regions is out of date */
};

struct letter {
    uint64_t window;
    /* An appointment's agenda. For a lock or an exposure, the reader's latest epoch that the writer
     * had heard of. For a subscription, the count of detaches in the copy. */
    uint64_t reference;
    struct testimony testimony;
    int32_t writer; /* its rank in the window */
    uint8_t kind;
    uint8_t side;
    bool is_early; /* a NOCHECK start that found its target not exposed */
};

/* Letters about calls that the reader has yet to make, oldest first. All zeros is empty. */
struct tray {
    struct kept_letter *first;
};

/* Drops the letter if the tray is full: the older ones will show the same fault. */
void tray_put(struct tray *tray, const struct letter *letter);

/* Takes out the oldest letter about call `number` or an earlier one. */
bool tray_take(struct tray *tray, uint64_t number, struct letter *letter);

void tray_empty(struct tray *tray);
