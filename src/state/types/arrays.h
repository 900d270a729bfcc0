/* The type maps of parts of arrays. `element` is one element, with its extent for a stride. */
#pragma once

#include "state/types/contents.h"
#include "state/types/typemap.h"

const struct typemap *subarray_typemap(struct typemap_builder *builder,
                                       const struct contents *contents, struct piece element);

const struct typemap *darray_typemap(struct typemap_builder *builder,
                                     const struct contents *contents, struct piece element);
