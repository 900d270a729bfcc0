/* What the kernel says of one thread of this process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sleep_kind {
    SLEEP_NONE,        /* it is running, or we may not know */
    SLEEP_EXITED,      /* the main thread lingers after pthread_exit */
    SLEEP_FOR_THREAD,  /* on a futex with no time limit that no other process can reach */
    SLEEP_FOR_EVENT,   /* on another futex, or in a poll */
    SLEEP_FOR_ANYTHING /* a timer, a file or a page */
};

struct sleep {
    enum sleep_kind kind;
    uint64_t stamp; /* changes whenever it goes to sleep again */
    uintptr_t stack;
    uintptr_t address;
};

struct sleep sleep_of(uint32_t thread);

/* Whether it was a part of an MPI library that put the thread to sleep, or we cannot tell. */
bool sleep_is_the_librarys(const struct sleep *sleep);

/* Through the kernel, for memory that its owner may free at any moment. Returns how much it read.
 */
size_t read_carefully(void *copy, uintptr_t address, size_t size);
