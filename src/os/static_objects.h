/* The variables of the loaded objects, by their symbol tables on disk. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct static_object {
    uintptr_t first;
    uintptr_t end;
    char name[64];
};

/* False if the address is in no variable, or if its file is stripped, gone or changed. False too at
 * a label such as the start of a section, which may stand for many variables. The range that
 * `found` had is then narrowed, so that it has no other variable. */
bool static_object_holding(uintptr_t address, struct static_object *found);
