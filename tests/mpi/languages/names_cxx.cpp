// Calls from each kind of C++ function. tests/command/test_places.py checks their names.
// run: ranks=1
#include <mpi.h>

#define APART __attribute__((noinline))
#define INLINED inline __attribute__((always_inline))

static MPI_Win win;
static volatile int returns; // keeps calls from becoming jumps

namespace grid {

struct Halo {
    APART void exchange(int target) const;
    INLINED static void settle() {
        returns = MPI_Win_flush_all(win); // expect: error flush-outside-passive
    }
};

void Halo::exchange(int target) const {
    returns = MPI_Win_flush(target, win); // expect: error flush-outside-passive
    settle();
}

template <typename Cell> APART Cell send(Cell cell) {
    returns = MPI_Win_flush_local(0, win); // expect: error flush-outside-passive
    return cell;
}

namespace {
INLINED void hidden() {
    returns = MPI_Win_flush_local_all(win); // expect: error flush-outside-passive
}
} // namespace

} // namespace grid

extern "C" APART void plain_c_() {
    returns = MPI_Win_flush(0, win); // expect: error flush-outside-passive
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    void *base = nullptr;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    grid::Halo().exchange(0);
    grid::send(1.0);
    grid::hidden();
    plain_c_();
    []() APART {
        returns = MPI_Win_flush(0, win); // expect: error flush-outside-passive
    }();
    MPI_Win_free(&win);
    MPI_Finalize();
}
