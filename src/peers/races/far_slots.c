#include "peers/races/far_slots.h"

#include "base/arithmetic.h"
#include "peers/races/commons.h"

/* Each takes two of the 2,048 contexts that MPICH has for the program's communicators too. */
enum { MOST_OPEN = 128, SLOTS = 128, BELL_ROOM = 8, PAGE = 4096 };

static _Atomic int open_count;

static MPI_Aint place_of(uint64_t key) {
    return BELL_ROOM + (MPI_Aint)slot_for(key, SLOTS, 1) * clock_shape.width;
}

void far_slots_open(struct far_slots *slots, MPI_Comm comm) {
    size_t size = round_up(BELL_ROOM * sizeof(tick) + SLOTS * clock_bytes(), PAGE);
    void *memory = NULL;
    if (highest_of_all(open_count >= MOST_OPEN, comm) ||
        library.Comm_split(comm, 0, 0, &slots->comm) != MPI_SUCCESS)
        return;
    library.Comm_set_errhandler(slots->comm, MPI_ERRORS_RETURN);
    int error = library.Win_allocate((MPI_Aint)size, sizeof(tick), MPI_INFO_NULL, slots->comm,
                                     &memory, &slots->win);
    if (error == MPI_SUCCESS)
        memset(memory, 0, size);
    if (!highest_of_all(error != MPI_SUCCESS, slots->comm)) {
        library.Win_lock_all(MPI_MODE_NOCHECK, slots->win);
        slots->own = memory;
        open_count++;
    } else {
        library.Comm_free(&slots->comm);
    }
}

void far_slots_close(struct far_slots *slots) {
    if (!slots->own)
        return;
    slots->own = NULL;
    library.Win_unlock_all(slots->win);
    library.Win_free(&slots->win);
    library.Comm_free(&slots->comm);
    open_count--;
}

static void update(const struct far_slots *slots, int target, MPI_Aint place, const tick *values,
                   int count, MPI_Op op) {
    library.Accumulate(values, count, MPI_INT64_T, target, place, count, MPI_INT64_T, op,
                       slots->win);
    library.Win_flush(target, slots->win);
}

void far_slots_raise(const struct far_slots *slots, int target, uint64_t key, const tick *clock) {
    update(slots, target, place_of(key), clock, clock_shape.width, MPI_MAX);
    if (key == INBOX_KEY)
        update(slots, target, 0, &(tick){1}, 1, MPI_SUM);
}

void far_slots_read(const struct far_slots *slots, int target, uint64_t key, tick *clock) {
    tick fetched[FIRST_LANE + MOST_LANES];
    int width = clock_shape.width;
    library.Get_accumulate(NULL, 0, MPI_INT64_T, fetched, width, MPI_INT64_T, target, place_of(key),
                           width, MPI_INT64_T, MPI_NO_OP, slots->win);
    library.Win_flush(target, slots->win);
    clock_join(clock, fetched);
}

void far_slots_read_inbox(const struct far_slots *slots, tick *clock) {
    const _Atomic tick *inbox = slots->own + place_of(INBOX_KEY);
    for (int i = 0; i < clock_shape.width; i++) {
        tick time = PEEK(inbox[i]);
        clock[i] = time > clock[i] ? time : clock[i];
    }
}
