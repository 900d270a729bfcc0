/* The type map of a subarray or a distributed array. */
#pragma once

#include "state/types/contents.h"
#include "state/types/typemap.h"

/* `element` is one element, with its extent for a stride. */
const struct typemap *array_typemap(struct typemap_builder *builder,
                                    const struct contents *contents, struct piece element);
