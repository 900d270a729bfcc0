#include "report/history.h"

#include "base/arithmetic.h"
#include "report/journal.h"
#include "report/symbols.h"

enum { HISTORIES = 64, THREADS_SHOWN = 4 };

FAST_THREAD_LOCAL struct history *known_history;

static struct history histories[HISTORIES];
static _Atomic unsigned enrolled;

/* The first thread keeps its own. Later ones take turns with the rest. */
struct history *history_enrol(void) {
    unsigned number = enrolled++;
    known_history = &histories[number ? 1 + (number - 1) % (HISTORIES - 1) : 0];
    known_history->count = 0;
    known_history->thread = thread_id();
    return known_history;
}

static size_t recall(const struct history *history, uint64_t window, const char *window_name,
                     struct epoch_call *calls) {
    size_t kept = 0;
    uint64_t count = PEEK(history->count);
    for (uint64_t i = count - smaller(count, HISTORY_LENGTH); i < count; i++) {
        const struct past_call *past = &history->calls[i % HISTORY_LENGTH];
        uint64_t packed = PEEK(past->call_and_target);
        if (window && PEEK(past->window) != window)
            continue;
        struct epoch_call *call = &calls[kept++];
        *call = (struct epoch_call){call_name((enum call)(uint32_t)packed),
                                    (uint32_t)(PEEK(past->window) & INT32_MAX),
                                    window && window_name && *window_name ? window_name : NULL,
                                    .target = (int32_t)(packed >> 32)};
        const void *address = PEEK(past->address);
        if (address)
            symbols_describe(address, &call->place, 1);
    }
    return kept;
}

void history_write(const uint64_t *fingerprint, int rank, uint64_t window,
                   const char *window_name) {
    static struct epoch_call calls[THREADS_SHOWN][HISTORY_LENGTH];
    struct epoch_lane lanes[THREADS_SHOWN];
    size_t count = 0;
    for (int i = -1; journal_is_open() && i < HISTORIES && count < THREADS_SHOWN; i++) {
        const struct history *history = i < 0 ? known_history : &histories[i];
        if (!history || (i >= 0 && history == known_history))
            continue;
        lanes[count] = (struct epoch_lane){PEEK(history->thread), calls[count],
                                           recall(history, window, window_name, calls[count])};
        count += lanes[count].count > 0;
    }
    if (count > 0)
        journal_epochs(fingerprint, rank, lanes, count);
}
