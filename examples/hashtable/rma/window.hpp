// A window of bytes that is in one lock_all epoch from open() to close().
#pragma once

#include <mpi.h>

#include <cstring>
#include <stdexcept>

namespace rma {

// Of a value in a window.
struct Address {
    int rank;
    MPI_Aint offset;
};

class Window {
  public:
    // Collective. Each rank's memory starts as zeros.
    Window(MPI_Aint bytes, const char *name) {
        void *memory = nullptr;
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &memory, &handle);
        MPI_Win_set_name(handle, name);
        MPI_Win_set_errhandler(handle, MPI_ERRORS_RETURN);
        std::memset(memory, 0, static_cast<size_t>(bytes));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    Window(const Window &) = delete;
    Window &operator=(const Window &) = delete;
    ~Window() { MPI_Win_free(&handle); }

    void open() const { check(MPI_Win_lock_all(0, handle)); }
    void close() const { check(MPI_Win_unlock_all(handle)); }
    void flush(int rank) const { check(MPI_Win_flush(rank, handle)); }

    // These two only start a transfer. flush() completes it.
    template <typename T> void put(const T &value, Address to) const {
        check(MPI_Put(&value, sizeof value, MPI_BYTE, to.rank, to.offset, sizeof value, MPI_BYTE, handle));
    }
    template <typename T> void get(T &value, Address from) const {
        check(MPI_Get(&value, sizeof value, MPI_BYTE, from.rank, from.offset, sizeof value, MPI_BYTE, handle));
    }

    // The atomic operations are complete when they return, and give the former value.
    long read(Address at) const { return fetch_and_op(0, MPI_NO_OP, at); }
    long exchange(long value, Address at) const { return fetch_and_op(value, MPI_REPLACE, at); }
    long compare_exchange(long expected, long value, Address at) const {
        long former = 0;
        check(MPI_Compare_and_swap(&value, &expected, &former, MPI_LONG, at.rank, at.offset, handle));
        flush(at.rank);
        return former;
    }

  private:
    static void check(int error) {
        if (error != MPI_SUCCESS)
            throw std::runtime_error("an RMA call has failed");
    }

    long fetch_and_op(long value, MPI_Op operation, Address at) const {
        long former = 0;
        check(MPI_Fetch_and_op(&value, &former, MPI_LONG, at.rank, at.offset, operation, handle));
        flush(at.rank);
        return former;
    }

    MPI_Win handle = MPI_WIN_NULL;
};

} // namespace rma
