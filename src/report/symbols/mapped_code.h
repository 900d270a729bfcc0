/* Names addresses from the process's own memory, with no lock and no allocation. That memory may be
 * corrupt, so use a guarded call. One thread at a time. */
#pragma once

#include "report/finding.h"

#include <limits.h>

struct mapped_module {
    uintptr_t start;
    uintptr_t end;
    uintptr_t bias;
    char path[512];
    char build_id[2 * 32 + 1];
};

/* Forgets the modules that were looked up so far. */
void mapped_code_reset(void);

/* NULL outside any file. */
const struct mapped_module *mapped_code_module(uintptr_t address);

/* The frame has a function only if the module exports it. */
struct frame mapped_code_frame(uintptr_t address);

/* The modules that were looked up; NULL past the last. */
const struct mapped_module *mapped_code_nth(size_t index);
