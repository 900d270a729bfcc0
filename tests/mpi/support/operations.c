#include "support/operations.h"

#include "support/scenario.h"

/* Cells. The last three have one for each origin. */
enum { LABEL, SUM, TICKET, STAMP, SWAPPED = STAMP + MAX_RANKS, RSTAMP = SWAPPED + MAX_RANKS };

struct results {
    long label, tickets[3];
    int swapped;
};

static long label_of(int owner) {
    return 100 + owner;
}

static void open_epoch(enum epoch epoch, int target) {
    if (epoch == FENCE) {
        MPI_Win_fence(0, win);
    } else if (epoch == PSCW) {
        if (rank == target)
            MPI_Win_post(everyone(), 0, win);
        MPI_Win_start(group_of(target), 0, win);
    } else if (epoch == LOCK_ALL) {
        MPI_Win_lock_all(0, win);
    } else {
        MPI_Win_lock(epoch == SHARED_LOCK ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, target, 0, win);
    }
}

static void close_epoch(enum epoch epoch, int target) {
    if (epoch == FENCE) {
        MPI_Win_fence(0, win);
    } else if (epoch == PSCW) {
        MPI_Win_complete(win);
        if (rank == target)
            MPI_Win_wait(win);
    } else if (epoch == LOCK_ALL) {
        MPI_Win_unlock_all(win);
    } else {
        MPI_Win_unlock(target, win);
    }
}

static void issue_plain(int target, const long *stamp, struct results *got) {
    static const int zero = 0;
    MPI_Put(stamp, 1, MPI_LONG, target, STAMP + rank, 1, MPI_LONG, win);
    MPI_Get(&got->label, 1, MPI_LONG, target, LABEL, 1, MPI_LONG, win);
    MPI_Accumulate(&one, 1, MPI_LONG, target, SUM, 1, MPI_LONG, MPI_SUM, win);
    MPI_Get_accumulate(&one, 1, MPI_LONG, &got->tickets[0], 1, MPI_LONG, target, TICKET, 1,
                       MPI_LONG, MPI_SUM, win);
    MPI_Fetch_and_op(&one, &got->tickets[1], MPI_LONG, target, TICKET, MPI_SUM, win);
    /* As an int: Open MPI 4.1 crashes in an 8-byte swap between ranks of one host. */
    MPI_Compare_and_swap(&ranks, &zero, &got->swapped, MPI_INT, target, SWAPPED + rank, win);
}

static void issue_requests(int target, const long *stamp, struct results *got) {
    MPI_Request requests[4];
    MPI_Status statuses[4];
    long label = 0;
    MPI_Rput(stamp, 1, MPI_LONG, target, RSTAMP + rank, 1, MPI_LONG, win, &requests[0]);
    MPI_Rget(&label, 1, MPI_LONG, target, LABEL, 1, MPI_LONG, win, &requests[1]);
    MPI_Raccumulate(&one, 1, MPI_LONG, target, SUM, 1, MPI_LONG, MPI_SUM, win, &requests[2]);
    MPI_Rget_accumulate(&one, 1, MPI_LONG, &got->tickets[2], 1, MPI_LONG, target, TICKET, 1,
                        MPI_LONG, MPI_SUM, win, &requests[3]);
    MPI_Waitall(4, requests, statuses);
    CHECK(label == label_of(target));
    MPI_Win_flush_local(target, win);
    MPI_Win_flush_local_all(win);
    MPI_Win_flush(target, win);
    MPI_Win_flush_all(win);
    MPI_Win_sync(win);
}

void exercise_operations(enum epoch epoch) {
    const bool passive = epoch != FENCE && epoch != PSCW;
    const long stamp = label_of(rank);
    const long tickets = (passive ? 3L : 2L) * ranks;
    clear_cells();
    cells[LABEL] = stamp;
    MPI_Barrier(MPI_COMM_WORLD);

    for (int target = 0; target < ranks; target++) {
        struct results got = {0};
        open_epoch(epoch, target);
        issue_plain(target, &stamp, &got);
        if (passive)
            issue_requests(target, &stamp, &got);
        close_epoch(epoch, target);
        CHECK(got.label == label_of(target) && got.swapped == 0);
        long drawn = got.tickets[0] + got.tickets[1] + got.tickets[2];
        MPI_Allreduce(MPI_IN_PLACE, &drawn, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
        CHECK(drawn == tickets * (tickets - 1) / 2);
    }

    CHECK(settled(SUM) == (passive ? 2L : 1L) * ranks && cells[TICKET] == tickets);
    for (int origin = 0; origin < ranks; origin++) {
        CHECK(cells[STAMP + origin] == label_of(origin) && cells[SWAPPED + origin] != 0);
        CHECK(cells[RSTAMP + origin] == (passive ? label_of(origin) : 0));
    }
}
