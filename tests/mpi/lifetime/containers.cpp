/* C++ releases memory inside its runtime and its headers. The program's own line is to blame. */
extern "C" {
#include "lifetime/common/memory.h"
}

#include <memory>
#include <vector>

// run: window=none

namespace {

struct Plain {
    long values[CELLS];
};

struct alignas(256) Aligned {
    long values[CELLS];
};

void expose(void *base) {
    if (win != MPI_WIN_NULL)
        MPI_Win_free(&win);
    EXPOSE(base, SIZE); // site: made
}

} // namespace

SCENARIO(deleted) {
    auto *array = new long[CELLS];
    expose(array);
    delete[] array; // expect: error win-memory-freed window=made count=2
    auto *plain = new Plain;
    expose(plain);
    delete plain; // expect: error win-memory-freed window=made count=2
    auto *aligned = new Aligned;
    expose(aligned);
    delete aligned; // expect: error win-memory-freed window=made count=2
}

SCENARIO(vector_that_grows) {
    std::vector<long> values(CELLS);
    expose(values.data());
    values.push_back(1); // expect: error win-memory-freed window=made
    CHECK(values.back() == 1);
}

SCENARIO(owners_that_let_go) {
    auto owner = std::make_unique<Plain>();
    expose(owner.get());
    owner.reset(); // expect: error win-memory-freed window=made
    std::vector<long> values(CELLS);
    expose(values.data());
} // expect: error win-memory-freed window=made

SCENARIO(vector_that_keeps_its_memory) {
    std::vector<long> values(CELLS);
    values.reserve(2UL * CELLS);
    expose(values.data());
    values.push_back(1);
    const std::vector<long> copy = values;
    std::vector<long> moved = std::move(values);
    CHECK(copy == moved);
    use_window(moved.data());
    MPI_Win_free(&win);
}

SCENARIO(vector_grows_under_a_put) {
    // run: window=allocate
    std::vector<long> values(8);
    MPI_Win_fence(0, win);
    MPI_Put(&values[4], 4, MPI_LONG, peer, 0, 4, MPI_LONG, win); // site: put
    values.reserve(1000); // expect: error origin-buffer-modified also=put
    MPI_Win_fence(0, win);
}
