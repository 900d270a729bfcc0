/* Building JSON that succeeds or ends the command. Each function takes over the value it is given.
 */
#pragma once

#include "allocate.h"

#include <jansson.h>

#define PACK(...) ((json_t *)checked(json_pack(__VA_ARGS__)))

static inline void json_push(json_t *array, json_t *value) {
    if (json_array_append_new(array, value) != 0)
        out_of_memory();
}

/* The key may hold any bytes. */
static inline void json_put(json_t *object, const char *key, json_t *value) {
    if (json_object_set_new_nocheck(object, key, value) != 0)
        out_of_memory();
}
