/* Entries for functions that we cannot check. Each records the gap and passes the call on. */
#pragma once

#include "common/backend.h"

enum unchecked_kind {
    UNKNOWN_WINDOW_CALL, /* of the library, but not in our table */
    START_OF_OTHER_MPI,  /* MPI_Init of a library that was loaded after the first */
};

/* NULL once all entries are taken. */
any_function unchecked_call_add(enum unchecked_kind kind, const char *name, any_function original);

/* The entry that was added for `original`, or NULL. */
any_function unchecked_call_entry(any_function original);

/* The reverse. Any other function is given back. */
any_function unchecked_call_original(any_function entry);
