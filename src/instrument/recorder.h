/* Folds a thread's accesses into runs. It calls no library, since the Valgrind tool has none. */
#pragma once

#include "instrument/feed.h"
#include "util/compiler.h"

/* `key` has no context yet. */
void recorder_begin_run(struct feed *source, struct recorder *recorder, uint64_t key,
                        uint64_t first, uint64_t end);

/* Moves the open runs to the log. */
void recorder_close(struct recorder *recorder);

/* While no run is open or in the log: forgets the contexts, if they are getting many. */
void recorder_tidy_contexts(struct recorder *recorder);

INLINE void recorder_set_line(struct recorder *recorder, uint64_t line) {
    recorder->line = line;
    recorder->context_bits = 0;
}

/* Ends the calls that began at that stack pointer or below. Returns whether there was one. */
INLINE bool recorder_unwind(struct recorder *recorder, uint64_t stack) {
    const uint32_t before = recorder->depth;
    uint32_t depth = before;
    while (depth > 0 && recorder->calls[depth - 1].stack <= stack)
        depth--;
    recorder->depth = depth;
    if (depth != before && !recorder->line)
        recorder->context_bits = 0;
    return depth != before;
}

INLINE void recorder_call(struct recorder *recorder, uint64_t address, uint64_t stack) {
    recorder_unwind(recorder, stack);
    const uint32_t depth = recorder->depth;
    if (UNLIKELY(depth == MOST_CALLS))
        return;
    recorder->calls[depth] = (struct call_in_progress){address, stack, 0};
    recorder->depth = depth + 1;
    if (!recorder->line)
        recorder->context_bits = 0;
}

/* One instruction may load and store. Hardly any that touches memory is a single byte. */
INLINE size_t slot_of_key(uint64_t key) {
    return (size_t)((key >> ACCESS_TRAIT_BITS) + (key & ACCESS_STORES) + (key >> CONTEXT_SHIFT)) &
           ((1 << OPEN_BITS) - 1);
}

INLINE void recorder_note(struct feed *source, struct recorder *recorder, uint64_t key,
                          uint64_t first, uint64_t end) {
    const uint64_t whole_key = key | recorder->context_bits;
    struct run *run = &recorder->open[slot_of_key(whole_key)].run;
    if (LIKELY(run->end == first && run->key == whole_key))
        run->end = end;
    else
        recorder_begin_run(source, recorder, key, first, end);
}
