/* Catches the calls that look past our exports: those of an object opened with RTLD_DEEPBIND, those
 * through dlsym on the library's handle, and all calls of an MPI that is opened late.
 *
 * In the library's own symbol table, each of our calls is given the address of its direct entry.
 * The dynamic loader then hands that out by itself, in exactly the scopes that hold the library. */
#pragma once

#include "common/backend.h"

/* Does nothing unless an object has been loaded since the last time. Where calls would still go
 * past us, the process is marked as unchecked. */
void redirect_library(void);

/* An address in the MPI library, or NULL. */
const void *library_address(void);

/* The library's own function in place of an entry of ours. Any other is given back. */
any_function unredirected(any_function function);
