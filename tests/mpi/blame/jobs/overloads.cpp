/* Two mistakes in an overload that calls another, for callers_test.py. */
extern "C" {
#include "support/scenario.h"
}

namespace {

void put(int target, int cell) {
    MPI_Put(&one, 1, MPI_LONG, target, cell, 1, MPI_LONG, win); // site: put
}

void put(int target) {
    put(target, 0); // site: first
    put(target, 1); // site: second
}

} // namespace

SCENARIO(one_calls_the_other) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    put(peer); // site: main
}
