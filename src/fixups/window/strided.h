/* Copies and accumulates between layouts with holes, by their type maps. */
#pragma once

#include "fixups/window/kernels.h"
#include "state/operation.h"

enum { MOST_WALKED_LEVELS = 8 };

INLINE bool strided_can_walk(const struct data *data) {
    return data->flat || (data->known->map && data->known->map->height <= MOST_WALKED_LEVELS);
}

/* Goes as far as `from` reaches, which has data. With no kernel it copies; with one, both layouts
 * must consist of whole elements of `element_size` bytes. */
void strided_apply(const struct data *to, const struct data *from, kernel *apply,
                   size_t element_size);
