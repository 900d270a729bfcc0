/* Declares a wrapper for each row of the table of calls. */
#pragma once

#include "checker/observer.h"
#include "common/old_lists.h"

#define DECLARE_TYPED(name, ...) __typeof__(PMPI_##name) wrap_##name;
#define DECLARE_WORDS(name, arity, ...) word wrap_##name(PARAMETERS(arity));
CALL_TABLE(DECLARE_TYPED, DECLARE_WORDS, SKIP_ROW)
