/* Runs work in a signal handler, among memory that may be corrupt. One thread at a time. Unlike
 * os/safe_read.h it installs its handler without a lock, and only while the work lasts. */
#pragma once

#include <stdbool.h>

/* False if the work ended in a fault, which then has no other effect. Call this on our own stack:
 * the fault's frame must have room, and must not land on a signal stack that is in use. */
bool call_guarded(void (*work)(void));

/* Where the signal struck. */
const void *interrupted_address(const void *context);
