/* What a program gains on windows that the `allocate` fixup serves, and what it must not lose. */
#include "support/scenario.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

enum { MEBIBYTE = 1 << 20 };

SCENARIO(allocates_once) {
    // run: window=none
    open_window("allocate");
    MPI_Win_fence(0, win);
    PUT(peer);
    MPI_Win_fence(0, win);
    CHECK(cells[peer] == 1);
}

SCENARIO(each_segment_starts_a_page) {
    // run: window=none ranks=3
    // run: window=none ranks=3 checks=off
    char *own = NULL;
    const char mark = (char)(1 + rank);
    MPI_Win_allocate(1 + 7 * rank, 1, MPI_INFO_NULL, WORLD, &own, &win);
    CHECK((uintptr_t)own % (size_t)getpagesize() == 0);
    MPI_Win_fence(0, win);
    MPI_Put(&mark, 1, MPI_CHAR, peer, 7L * peer, 1, MPI_CHAR, win);
    MPI_Win_fence(0, win);
    CHECK(own[7L * rank] == 1 + (rank + ranks - 1) % ranks);
}

SCENARIO(shared_memory_suits_every_type_and_stays_contiguous) {
    // run: window=none ranks=3
    long double *own = NULL, *first = NULL;
    MPI_Win_allocate_shared(rank == 2 ? 0 : sizeof *own, sizeof *own, MPI_INFO_NULL, WORLD, &own,
                            &win);
    MPI_Win_shared_query(win, 0, &(MPI_Aint){0}, &(int){0}, &first);
    CHECK((uintptr_t)first % _Alignof(long double) == 0 && (rank == 2 || own == first + rank));
}

SCENARIO(no_page_is_placed_before_it_is_touched) {
    // run: window=none
    unsigned char is_resident[MEBIBYTE / 4096];
    char *own = NULL;
    MPI_Win_allocate(MEBIBYTE, 1, MPI_INFO_NULL, WORLD, &own, &win);
    CHECK(mincore(own, MEBIBYTE, is_resident) == 0);
    /* MPICH writes its file's last byte. */
    for (int page = 0; page < MEBIBYTE / getpagesize() - 1; page++)
        CHECK(!(is_resident[page] & 1));
}

SCENARIO(a_target_that_computes_holds_up_nobody) {
    // run: racy
    long old = -1;
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, peer, 0, win);
        MPI_Fetch_and_op(&one, &old, MPI_LONG, peer, 0, MPI_SUM, win);
        MPI_Win_unlock(peer, win);
        CHECK(old == 0);
    }
    while (rank == 1 && *(volatile long *)cells == 0)
        usleep(100);
}

SCENARIO(compare_and_swap_on_8_bytes) {
    const long nobody = 0, me = 1 + rank;
    long before = -1;
    MPI_Win_lock_all(0, win);
    MPI_Compare_and_swap(&me, &nobody, &before, MPI_LONG, 0, 0, win);
    MPI_Win_unlock_all(win);
    int winners = before == nobody;
    MPI_Allreduce(MPI_IN_PLACE, &winners, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK(winners == 1);
}

SCENARIO(sibling_communicators_allocate_at_once) {
    // run: window=none ranks=4
    MPI_Comm half;
    MPI_Comm_split(WORLD, rank / 2, 0, &half);
    for (int round = 0; round < 30; round++) {
        const long own = rank;
        MPI_Barrier(WORLD);
        MPI_Win_allocate(sizeof *cells, 1, MPI_INFO_NULL, half, &cells, &win);
        MPI_Win_fence(0, win);
        MPI_Put(&own, 1, MPI_LONG, 1 - rank % 2, 0, 1, MPI_LONG, win);
        MPI_Win_fence(0, win);
        CHECK(*cells == (rank ^ 1));
        MPI_Win_free(&win);
    }
    MPI_Comm_free(&half);
}

static void check_attributes(const void *base, MPI_Aint size, int unit, int flavor) {
    void *told_base = NULL;
    MPI_Aint *told_size = NULL;
    int *told_unit = NULL, *told_flavor = NULL, found = 0;
    MPI_Win_get_attr(win, MPI_WIN_BASE, &told_base, &found);
    MPI_Win_get_attr(win, MPI_WIN_SIZE, &told_size, &found);
    MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, &told_unit, &found);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &told_flavor, &found);
    CHECK(told_base == base && *told_size == size && *told_unit == unit && *told_flavor == flavor);
}

static void add_in_each_kind_of_epoch(MPI_Aint displacement, const long *cell) {
    MPI_Group self;
    MPI_Win_get_group(win, &self);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Put(&one, 1, MPI_LONG, 0, displacement, 1, MPI_LONG, win);
    MPI_Win_unlock(0, win);
    MPI_Win_post(self, 0, win);
    MPI_Win_start(self, 0, win);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, displacement, 1, MPI_LONG, MPI_SUM, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    MPI_Win_fence(0, win);
    MPI_Accumulate(&one, 1, MPI_LONG, 0, displacement, 1, MPI_LONG, MPI_SUM, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(*cell == 3);
    MPI_Group_free(&self);
}

SCENARIO(one_process_has_a_window_of_each_flavour) {
    // run: window=none
    // run: window=none ranks=1 checks=off
    // run: window=none ranks=1 checks=races
    static _Alignas(16) long memory[4];
    MPI_Win_create(&memory[1], 2 * sizeof(long), sizeof(long), MPI_INFO_NULL, MPI_COMM_SELF, &win);
    check_attributes(&memory[1], 2 * sizeof(long), sizeof(long), MPI_WIN_FLAVOR_CREATE);
    add_in_each_kind_of_epoch(1, &memory[2]);
    MPI_Win_free(&win);

    MPI_Win_allocate(3 * sizeof(long), 4, MPI_INFO_NULL, MPI_COMM_SELF, &cells, &win);
    check_attributes(cells, 3 * sizeof(long), 4, MPI_WIN_FLAVOR_ALLOCATE);
    add_in_each_kind_of_epoch(4, &cells[2]);
    MPI_Win_free(&win);

    MPI_Aint address = 0;
    MPI_Get_address(&memory[3], &address);
    MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_SELF, &win);
    check_attributes(MPI_BOTTOM, 0, 1, MPI_WIN_FLAVOR_DYNAMIC);
    MPI_Win_attach(win, memory, sizeof memory);
    add_in_each_kind_of_epoch(address, &memory[3]);
    MPI_Win_detach(win, memory);
}

SCENARIO(one_process_is_still_held_to_its_regions) {
    // run: window=none ranks=1
    static long memory[2];
    MPI_Aint address = 0;
    MPI_Get_address(&memory[1], &address);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_attach(win, memory, sizeof *memory);
    MPI_Win_lock_all(0, win);
    for (volatile int i = 0; i < 3; i++)
        // expect: error dynamic-unattached count=1
        MPI_Put(&one, 1, MPI_LONG, 0, address - (i < 2 ? 8 : 0), 1, MPI_LONG, win);
    MPI_Win_unlock_all(win);
    MPI_Win_detach(win, memory);
    CHECK(memory[0] == 1 && memory[1] == 0);
}

SCENARIO(one_process_is_told_of_its_regions_before_the_abort) {
    // run: window=none ranks=1 aborts
    static long memory[2];
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_attach(win, memory, sizeof *memory);
    MPI_Win_lock_all(0, win);
    // expect: error dynamic-unattached
    MPI_Put(&one, 1, MPI_LONG, 0, (MPI_Aint)&memory[1], 1, MPI_LONG, win);
}

static void send_to(int other) {
    MPI_Send(NULL, 0, MPI_BYTE, other, 0, WORLD);
}

static void await_and_let_it_block(int other) {
    MPI_Recv(NULL, 0, MPI_BYTE, other, 0, WORLD, MPI_STATUS_IGNORE);
    usleep(100000);
}

static void visit(int lock_type, int target) {
    MPI_Win_lock(lock_type, target, 0, win);
    MPI_Win_unlock(target, win);
}

/* The next two need what some libraries' own allocated windows allow. */
SCENARIO(a_shared_lock_passes_a_waiting_exclusive_one) {
    // run: ranks=3
    // skip: openmpi5,mpich4,mpich5,mvapich4,intel2021: they serve locks in order
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        send_to(1);
        await_and_let_it_block(2);
        MPI_Win_unlock(0, win);
        return;
    }
    await_and_let_it_block(rank - 1);
    if (rank == 1)
        send_to(2);
    visit(rank == 1 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0);
    if (rank == 2)
        send_to(0);
}

SCENARIO(a_waiting_lock_all_holds_no_target) {
    // run: mpi=openmpi
    // skip: openmpi5: it takes the targets in order
    if (rank == 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, win);
        send_to(1);
        await_and_let_it_block(1);
        visit(MPI_LOCK_EXCLUSIVE, 0);
        MPI_Win_unlock(1, win);
        return;
    }
    await_and_let_it_block(0);
    send_to(0);
    MPI_Win_lock_all(0, win);
    MPI_Win_unlock_all(win);
}

/* Each would fit alone, and no page of the first is touched. */
SCENARIO(what_may_not_fit_shared_memory_is_left_to_the_library) {
    // run: window=none shm=256
    MPI_Win first;
    MPI_Win_allocate(70L * MEBIBYTE, 1, MPI_INFO_NULL, WORLD, &cells, &first);
    // expect: note window-not-served message="/dev/shm"
    MPI_Win_allocate(70L * MEBIBYTE, 1, MPI_INFO_NULL, WORLD, &cells, &win);
    MPI_Win_free(&win);
    MPI_Win_free(&first);
    MPI_Win_allocate(70L * MEBIBYTE, 1, MPI_INFO_NULL, WORLD, &cells, &win);
}

SCENARIO(an_untouched_shared_window_takes_room_too) {
    // run: window=none shm=256
    MPI_Win first;
    MPI_Win_allocate_shared(70L * MEBIBYTE, 1, MPI_INFO_NULL, WORLD, &cells, &first);
    // expect: note window-not-served message="/dev/shm"
    MPI_Win_allocate(70L * MEBIBYTE, 1, MPI_INFO_NULL, WORLD, &cells, &win);
    MPI_Win_free(&first);
}

/* Each other rank keeps its own window locked for nearly all the time, until it is told to stop. */
SCENARIO(lock_all_gets_past_several_writers) {
    // run: ranks=5
    // skip: openmpi4: its lock_all waits until no rank has an exclusive lock
    for (long stops = rank == 0; !stops;) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
        stops = *(volatile long *)cells;
        usleep(1000);
        MPI_Iprobe(0, 0, WORLD, &(int){0}, MPI_STATUS_IGNORE);
        MPI_Win_unlock(rank, win);
    }
    if (rank > 0)
        return;
    usleep(50000);
    MPI_Win_lock_all(0, win);
    for (int target = 1; target < 5; target++)
        PUT(target);
    MPI_Win_unlock_all(win);
}
