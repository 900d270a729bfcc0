/* All the rules on an operation's arguments. Operations that fast_path.h accepts skip them. */
#pragma once

#include "state/operation.h"
#include "state/window.h"

/* Returns the error class to refuse the operation with, or MPI_SUCCESS. */
int check_operation_arguments(struct window *window, struct callsite call,
                              const struct operation *operation);

/* As check_operation_arguments, with no fast path. tests/mpi/flattening compares the two. */
int check_all_argument_rules(struct window *window, struct callsite call,
                             const struct operation *operation);
