// The queue lock of Mellor-Crummey and Scott: each waiting rank polls only its own memory.
#pragma once

#include "window.hpp"

#include <thread>

namespace rma {

// A rank stands in the queue as its number plus one, so that 0 is nobody.
class McsLock {
  public:
    // Collective.
    McsLock() : window(3 * sizeof(long), "lock") {
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
        window.open();
    }
    McsLock(const McsLock &) = delete;
    McsLock &operator=(const McsLock &) = delete;
    // NOLINTNEXTLINE(bugprone-exception-escape): a failure to close ends the program
    ~McsLock() { window.close(); }

    void lock() const {
        window.exchange(0, next_of(rank));
        window.exchange(0, turn_of(rank));
        const long before = window.exchange(rank + 1, tail());
        if (before == 0)
            return;
        window.exchange(rank + 1, next_of(before - 1));
        await(turn_of(rank));
    }

    void unlock() const {
        if (window.compare_exchange(rank + 1, 0, tail()) != rank + 1)
            window.exchange(1, turn_of(await(next_of(rank)) - 1));
    }

  private:
    static Address tail() { return {0, 0}; }
    static Address next_of(long waiter) { return {static_cast<int>(waiter), sizeof(long)}; }
    static Address turn_of(long waiter) { return {static_cast<int>(waiter), 2 * sizeof(long)}; }

    long await(Address flag) const {
        long value = 0;
        while ((value = window.read(flag)) == 0)
            std::this_thread::yield();
        return value;
    }

    Window window;
    int rank = 0;
};

} // namespace rma
