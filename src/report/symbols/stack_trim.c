#include "report/symbols/stack_trim.h"

#include "os/modules.h"

#include <fnmatch.h>
#include <string.h>

static bool matches(const char *pattern, const char *name) {
    return name && fnmatch(pattern, name, 0) == 0;
}

/* MPI's C++ bindings and the standard containers are compiled into the program from these. */
static bool is_in_library_header(const struct frame *frame) {
    return matches("*/mpicxx.h", frame->file) || matches("*/mpi/cxx/*.h", frame->file) ||
           matches("*/include/c++/*", frame->file);
}

size_t stack_trim(struct frame *stack, size_t depth) {
    /* A stripped program's _start has no name, but it is all that comes after this. */
    if (depth > 2 && matches("__libc_start_main*", stack[depth - 2].function))
        depth--;
    while (depth > 1 &&
           (is_c_library(stack[depth - 1].module) || matches("_start", stack[depth - 1].function)))
        depth--;
    while (depth > 1 && is_in_library_header(&stack[0]))
        memmove(stack, stack + 1, --depth * sizeof *stack);
    return depth;
}
