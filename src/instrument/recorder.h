/* Folds a thread's accesses into runs. It calls no library, since the Valgrind tool has none. */
#pragma once

#include "instrument/feed.h"
#include "util/compiler.h"

void recorder_begin_run(struct feed *source, struct recorder *recorder, uint64_t key,
                        uint64_t first, uint64_t end);

/* Moves the open runs to the log. */
void recorder_close(struct recorder *recorder);

/* One instruction may load and store. Hardly any that touches memory is a single byte. */
INLINE size_t slot_of_key(uint64_t key) {
    return (size_t)((key >> ACCESS_TRAIT_BITS) + (key & ACCESS_STORES)) & ((1 << OPEN_BITS) - 1);
}

INLINE void recorder_note(struct feed *source, struct recorder *recorder, uint64_t key,
                          uint64_t first, uint64_t end) {
    struct run *run = &recorder->open[slot_of_key(key)].run;
    if (LIKELY(run->end == first && run->key == key))
        run->end = end;
    else
        recorder_begin_run(source, recorder, key, first, end);
}
