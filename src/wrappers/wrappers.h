/* Declares a wrapper for each row of the table of calls. */
#pragma once

#include "checker/observer.h"

#define DECLARE_TYPED(name, ...) __typeof__(PMPI_##name) wrap_##name;
#define DECLARE_WORDS(name, arity, ...) int wrap_##name(PARAMETERS(arity));
CALL_TABLE(DECLARE_TYPED, DECLARE_WORDS, SKIP_ROW)

/* The handler of a call that only observers care for. */
INLINE int forward(struct call_context *call) {
    return pass_on(call);
}
