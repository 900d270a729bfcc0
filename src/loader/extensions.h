/* The library's window calls that are not in our table. Each gets an entry that records a gap and
 * passes the call on, so that none is missed for being found by dlsym. */
#pragma once

#include "base/backend.h"

/* NULL past the last entry. Such a call is still noticed where an object imports it. */
any_function extension_add(const char *name, any_function original);

/* The entry that was added for `original`, or NULL. */
any_function extension_entry(any_function original);

int extension_count(void);

/* For a library that has been unloaded. */
void extensions_forget(void);
