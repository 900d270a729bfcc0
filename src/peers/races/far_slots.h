/* The slots of a window that spans hosts: a hidden window of the library's. These calls block. */
#pragma once

#include "model/library.h"
#include "model/races/clock.h"

#include <stdatomic.h>

struct far_slots {
    MPI_Win win;
    MPI_Comm comm;     /* MPICH would give `win`'s id to another window once this was freed. */
    _Atomic tick *own; /* NULL unless it is open */
};

/* Collective. It is open on all ranks or on none. */
void far_slots_open(struct far_slots *slots, MPI_Comm comm);
void far_slots_close(struct far_slots *slots);

void far_slots_raise(const struct far_slots *slots, int target, uint64_t key, const tick *clock);

/* Joins the slot's clock into `clock`. */
void far_slots_read(const struct far_slots *slots, int target, uint64_t key, tick *clock);

/* These two are about this rank's inbox, and do not block. */
static inline uint64_t far_slots_bell(const struct far_slots *slots) {
    return (uint64_t)atomic_load_explicit(slots->own, memory_order_acquire);
}

void far_slots_read_inbox(const struct far_slots *slots, tick *clock);
