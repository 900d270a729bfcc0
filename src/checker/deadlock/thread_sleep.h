/* What the kernel says of one thread of this process. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sleep_kind {
    SLEEP_NONE,       /* the thread is running, or we may not know */
    SLEEP_EXITED,     /* the main thread lingers after pthread_exit */
    SLEEP_FOR_THREAD, /* on a futex with no time limit that no other process can reach */
    SLEEP_FOR_EVENT,  /* on another futex, or in a poll */
    SLEEP_FOR_TIME,
    SLEEP_FOR_ANYTHING /* a file, a child or a page */
};

struct sleep {
    enum sleep_kind kind;
    uint64_t stamp; /* changes whenever it goes to sleep again */
    uintptr_t stack;
    uintptr_t address;
};

struct sleep sleep_of(uint32_t thread);

/* In nanoseconds; 0 for a thread that has exited. */
uint64_t processor_time_of(uint32_t thread);

enum code_owner {
    CODE_OF_PROGRAM,
    CODE_OF_LIBRARY, /* MPI, or a part that it loads */
    CODE_OF_RUNTIME, /* the C library, a sanitizer or rmaguard, which act for their caller */
};

enum code_owner owner_of_module(const char *path);

enum sleeper {
    SLEEPER_IS_UNKNOWN,
    SLEEPER_IS_PROGRAM,
    SLEEPER_IS_IN_CALL, /* the library, called by the program */
    SLEEPER_IS_LIBRARY, /* with no code of the program's anywhere on the stack */
};

/* Who put the thread to sleep. If it wakes meanwhile, the answer is wrong at worst. */
enum sleeper sleeper_of(const struct sleep *sleep);
