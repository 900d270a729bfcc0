/* Whether a layout names a byte twice, or two share one. Their bounds must fit 64 bits. */
#pragma once

#include "state/types/typemap.h"

/* With TOO_COMPLEX a gap has been recorded. */
enum overlap_verdict { DISJOINT, OVERLAPPING, TOO_COMPLEX };

/* If the piece overlaps itself, `byte` is set to an offset that it names twice. */
enum overlap_verdict overlap_within(const struct piece *piece, int64_t *byte);

enum overlap_verdict overlap_between(const struct piece *a, const struct piece *b);
