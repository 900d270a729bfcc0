/* Finds out, without hanging, whether every rank runs rmaguard, and with which settings.
 *
 * A collective call would hang, or meet one of the program's, if a launcher dropped the preload on
 * some host. So ranks talk only to their neighbours in a tree, and only to those that the
 * launcher's store lists. Without a store they talk to none, unless --all-ranks vouches for all. */
#pragma once

#include "common/options.h"
#include "report/journal.h"
#include "transport/handshake/store.h"

struct handshake_result {
    bool all_present;
    int absent_rank;              /* an absent neighbour of this rank, or -1 */
    enum publication publication; /* of this rank's key */
    /* The settings as bits: those set on every rank, and those set on any. */
    uint32_t settings_of_all;
    uint32_t settings_of_any;
    struct journal_id job;
};

/* Around each call that may start the library, to publish this rank's key. */
bool handshake_before_init(void);
void handshake_after_init(bool has_begun);

/* Right after MPI_Init. Every rank that takes part gets the same `all_present`. */
struct handshake_result handshake(uint32_t settings);
