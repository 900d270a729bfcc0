#include "report/history.h"

#include "report/coverage.h"
#include "report/journal.h"
#include "report/symbols/symbols.h"
#include "util/arithmetic.h"

enum { HISTORIES = 64, THREADS_SHOWN = 4 };

bool history_is_kept;

static struct history histories[HISTORIES];
static _Atomic unsigned enrolled;

/* The first thread keeps its history. Later threads take turns with the other histories. */
struct history *history_enrol(void) {
    unsigned number = enrolled++;
    known_history = &histories[number ? 1 + (number - 1) % (HISTORIES - 1) : 0];
    known_history->count = 0;
    known_history->thread = thread_id();
    return known_history;
}

static struct capture {
    struct epoch_call calls[HISTORY_LENGTH];
    const void *addresses[HISTORY_LENGTH];
    uint64_t windows[HISTORY_LENGTH];
} captures[THREADS_SHOWN];
static struct thread_timeline timelines[THREADS_SHOWN];
static size_t timeline_count;

static size_t recall(const struct history *history, uint64_t window, struct capture *capture) {
    size_t kept = 0;
    uint64_t count = load_relaxed(history->count);
    for (uint64_t i = count - smaller(count, HISTORY_LENGTH); i < count; i++) {
        const struct past_call *past = &history->calls[i % HISTORY_LENGTH];
        uint64_t packed = load_relaxed(past->call_and_target);
        capture->windows[kept] = load_relaxed(past->window);
        capture->addresses[kept] = load_relaxed(past->address);
        capture->calls[kept] = (struct epoch_call){call_name((enum call)(uint32_t)packed),
                                                   (uint32_t)(capture->windows[kept] & INT32_MAX),
                                                   .target = (int32_t)(packed >> 32)};
        kept += !window || capture->windows[kept] == window;
    }
    return kept;
}

void history_capture(uint64_t window) {
    timeline_count = 0;
    for (int i = -1; journal_is_open() && i < HISTORIES && timeline_count < THREADS_SHOWN; i++) {
        const struct history *history = i < 0 ? known_history : &histories[i];
        if (!history || (i >= 0 && history == known_history))
            continue;
        struct capture *capture = &captures[timeline_count];
        timelines[timeline_count] = (struct thread_timeline){
            load_relaxed(history->thread), capture->calls, recall(history, window, capture)};
        timeline_count += timelines[timeline_count].count > 0;
    }
}

void history_write(const uint64_t *fingerprint, window_namer *name_of, const void *context) {
    for (size_t thread = 0; thread < timeline_count; thread++) {
        struct capture *capture = &captures[thread];
        for (size_t i = 0; i < timelines[thread].count; i++) {
            const char *name = name_of(capture->windows[i], context);
            capture->calls[i].window_name = name && *name ? name : NULL;
            if (capture->addresses[i])
                symbols_describe(capture->addresses[i], &capture->calls[i].place, 1);
        }
    }
    if (timeline_count > 0)
        journal_epochs(fingerprint, reporting_rank, timelines, timeline_count);
}
