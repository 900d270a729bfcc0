/* uthash for code inside the user's program, which we may not end for want of memory. */
#pragma once

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#define HASH_WAS_ADDED(item) ((item)->hh.tbl != NULL)
