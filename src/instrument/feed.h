/* What a back end shares with a source of the program's loads and stores: the Valgrind tool, or the
 * library that rebuilt code calls. A source only records; all analysis is the back end's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { FEED_VERSION = 2, PAGE_BITS = 12, MAP_SIZE = 1 << 20, OPEN_BITS = 10 };

/* No instruction touches more, so the map is asked only about an access's first byte. */
enum { WIDEST_ACCESS = 64 };

enum access_trait {
    ACCESS_STORES = 1 << 0,
    ACCESS_IS_ATOMIC = 1 << 1,
    ACCESS_IN_CALL = 1 << 2, /* its site is a return address, not its instruction's plus one */
    ACCESS_REPEATS = 1 << 3, /* only in the log */
    ACCESS_TRAIT_BITS = 4,
};

/* Adjacent bytes that one instruction has touched. */
struct run {
    uint64_t key; /* its context, its site and its traits; 0 for none */
    uint64_t first;
    uint64_t end;
};

struct open_run {
    struct run run;
    uint32_t repeats;
    uint32_t slot_used; /* the array also lists the slots that are in use, in this field */
};

/* A context is a chain of calls in progress. A run has its number in the top bits of its key. */
enum { CONTEXT_SHIFT = 52, CONTEXTS = 1 << 12, MOST_CALLS = 1024 };
enum { UNKNOWN_CONTEXT, OUTERMOST_CONTEXT, FIRST_CONTEXT };

struct context {
    uint64_t address; /* the innermost call's return address, or the back end's site of a line */
    uint32_t outer;
};

struct call_in_progress {
    uint64_t address;
    uint64_t stack;   /* the stack pointer, which shows when a jump has left the call */
    uint32_t context; /* with this call, or 0 until that is needed */
};

/* What one thread has done since the back end last emptied it. Only that thread adds to it. */
struct recorder {
    uint32_t pauses;
    uint32_t open_count;
    uint32_t log_count;
    uint32_t log_room;
    bool has_fenced;
    bool has_overflowed;
    bool is_overtaken; /* another thread is ordered after an unknown part of the log */
    bool is_crowded;   /* compacting the log has freed little */
    uint32_t thread;
    uintptr_t pthread;
    struct thread_state *state; /* the back end's, of the thread or of the task that it runs */
    struct recorder *next;
    uint64_t context_bits; /* for a key; 0 until they are needed */
    uint64_t line;         /* of a Python program, which stands for all calls; or 0 */
    uint32_t depth;
    uint32_t context_count;
    struct call_in_progress calls[MOST_CALLS];
    struct context contexts[CONTEXTS];
    uint16_t context_slots[2 * CONTEXTS]; /* an open-addressed index of those */
    struct open_run open[1 << OPEN_BITS];
    struct run log[];
};

enum atomic_step { BEFORE_ATOMIC_STORE, AFTER_ATOMIC_LOAD };

struct feed {
    uint32_t version;
    bool is_fed;   /* some code reports to it */
    uint64_t mask; /* MAP_SIZE - 1; or 0, and the first entry then stands for all pages */
    void (*use)(struct recorder *recorder); /* for this thread; NULL in the Valgrind tool */
    void (*on_atomic)(enum atomic_step step, uintptr_t address); /* the back end's, or NULL */
    uint64_t buffered_bytes; /* in the Valgrind tool: not 0 if a request would add to this thread's
                                runs */
    uint8_t map[MAP_SIZE]; /* not 0 for a page that is watched, or that shares an entry with one */
};

#define FEED_SYMBOL "rmaguard_feed"

/* The Valgrind tool's client requests. */
enum { REQUEST_FEED = 'R' << 24 | 'G' << 16, REQUEST_USE_RECORDER, REQUEST_CATCH_UP };

static inline uint64_t access_key(uint64_t site, unsigned traits) {
    return site << ACCESS_TRAIT_BITS | traits;
}

static inline uint64_t site_of_run(const struct run *run) {
    return run->key % (UINT64_C(1) << CONTEXT_SHIFT) >> ACCESS_TRAIT_BITS;
}

static inline unsigned context_of_run(const struct run *run) {
    return (unsigned)(run->key >> CONTEXT_SHIFT);
}

static inline bool feed_watches(const struct feed *source, uint64_t address) {
    return source->map[address >> PAGE_BITS & source->mask];
}
