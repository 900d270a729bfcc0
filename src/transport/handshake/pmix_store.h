/* The key-value store of PMIx, under Open MPI with any launcher.
 *
 * We use the library's own client and make no exchange of our own: our key is put while the library
 * starts, and travels with its keys. */
#pragma once

#include "transport/handshake/store.h"

/* Around the library's start. */
void pmix_store_begin(void);
enum publication pmix_store_end(void);

/* Only once our key is published. */
bool pmix_store_has(int rank);
