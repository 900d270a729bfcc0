#include "report/symbols/stack_trim.h"

#include "os/module_kinds.h"
#include "os/modules.h"

#include <fnmatch.h>
#include <string.h>

static bool matches_any(const char *name, const char *const *globs) {
    for (; name && *globs; globs++)
        if (fnmatch(*globs, name, 0) == 0)
            return true;
    return false;
}

#define MATCHES(name, ...) matches_any(name, (const char *const[]){__VA_ARGS__, NULL})

/* MPI's C++ bindings and the standard containers are compiled into the program from these. */
static bool is_in_library_header(const struct frame *frame) {
    return MATCHES(frame->file, "*/mpicxx.h", "*/mpi/cxx/*.h", "*/include/c++/*");
}

static bool is_in_test_runner(const struct frame *frame) {
    return MATCHES(frame->function, "testing::internal::*", "testing::Test::Run", "Catch::*",
                   "doctest::*", "boost::unit_test::*", "boost::execution_monitor::*") ||
           MATCHES(frame->module, "libgtest*", "libcmocka.so*", "libcheck.so*", "libcriterion.so*",
                   "libboost_unit_test*") ||
           MATCHES(frame->file, "*/_pytest/*", "*/pluggy/*", "*/python3*/unittest/*",
                   "*/python3*/runpy.py", "<frozen runpy>");
}

/* Only the first thread of an OpenMP team knows what called its region, and all must agree. */
static bool runs_a_thread(const struct frame *frame) {
    return (frame->module && HAS_NAME_AMONG(frame->module, OPENMP_MODULES)) ||
           MATCHES(frame->file, "*/python3*/threading.py");
}

/* Its native frames tell nothing of the script, and change as it optimises. Python's own frames
 * have no offset. */
static bool is_in_interpreter(const struct frame *frame) {
    return frame->offset && MATCHES(frame->module, "python", "python[23]*", "libpython*");
}

static bool is_start_up(const struct frame *frame) {
    return is_c_library(frame->module) || MATCHES(frame->function, "_start") ||
           MATCHES(frame->module, "libstdc++.so*");
}

static bool are_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Lambdas, and Python's <module> and the like, have no name of their own. */
static bool have_one_name(const struct frame *inner, const struct frame *outer) {
    return inner->function && !MATCHES(inner->function, "<*", "*operator()*") &&
           are_equal(inner->function, outer->function) && are_equal(inner->file, outer->file) &&
           are_equal(inner->module, outer->module);
}

/* Overloads, and methods of two Python classes, have one name too. */
static bool is_recursion(const struct frame *kept, size_t count, const struct frame *outer) {
    for (; count > 0 && have_one_name(&kept[count - 1], outer); count--)
        if (kept[count - 1].line == outer->line ||
            (outer->function_line && kept[count - 1].function_line == outer->function_line))
            return true;
    return false;
}

size_t stack_trim(struct frame *stack, size_t depth) {
    /* A stripped program's _start has no name, but it is all that comes after this. */
    if (depth > 2 && MATCHES(stack[depth - 2].function, "__libc_start_main*"))
        depth--;
    size_t kept = 0;
    for (const struct frame *frame = stack; frame < stack + depth; frame++) {
        if (kept > 0 &&
            (is_in_test_runner(frame) || runs_a_thread(frame) || is_in_interpreter(frame)))
            break;
        if (!is_in_library_header(frame) && !is_recursion(stack, kept, frame))
            stack[kept++] = *frame;
    }
    while (kept > 1 && is_start_up(&stack[kept - 1]))
        kept--;
    return kept > 0 ? kept : depth > 0;
}
