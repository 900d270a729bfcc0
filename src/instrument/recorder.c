#include "instrument/recorder.h"

#include "util/hash.h"

/* In entries of the log. */
enum { EXACT_SITES = 32, LOOK_BACK = 4 };

/* Until this part of a log is full, all memory is watched and runs have their callers. */
enum { GENEROUS_PART = 32 };

enum { NEARBY_CODE = 256, TRAITS = (1 << ACCESS_TRAIT_BITS) - 1 };

static bool is_long(const struct recorder *recorder) {
    return recorder->log_count > recorder->log_room / GENEROUS_PART;
}

static bool join(struct run *into, uint64_t first, uint64_t end) {
    if (first > into->end || end < into->first)
        return false;
    into->first = first < into->first ? first : into->first;
    into->end = end > into->end ? end : into->end;
    return true;
}

static bool is_before(const struct run *a, const struct run *b) {
    return a->key != b->key ? a->key < b->key : a->first < b->first;
}

static void sift_down(struct run *heap, size_t at, size_t count) {
    const struct run moved = heap[at];
    for (size_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_before(&heap[child], &heap[child + 1]);
        if (!is_before(&moved, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static void sort(struct run *runs, size_t count) {
    for (size_t at = count / 2; at-- > 0;)
        sift_down(runs, at, count);
    while (count-- > 1) {
        const struct run last = runs[0];
        runs[0] = runs[count];
        runs[count] = last;
        sift_down(runs, 0, count);
    }
}

/* Sorts the log and joins its runs. If that frees little, it is not tried again. */
static void compact(struct recorder *recorder) {
    struct run *log = recorder->log;
    uint32_t kept = 0;
    sort(log, recorder->log_count);
    for (uint32_t i = 0; i < recorder->log_count; i++)
        if (!kept || log[kept - 1].key != log[i].key ||
            !join(&log[kept - 1], log[i].first, log[i].end))
            log[kept++] = log[i];
    recorder->log_count = kept;
    recorder->is_crowded = kept > recorder->log_room - recorder->log_room / 4;
}

/* A stencil's instructions cover each other's bytes, and an unrolled loop's take turns. */
static bool are_one_loops(const struct run *a, const struct run *b) {
    return (a->key & TRAITS) == (b->key & TRAITS) && context_of_run(a) == context_of_run(b) &&
           site_of_run(a) - site_of_run(b) + NEARBY_CODE < UINT64_C(2) * NEARBY_CODE;
}

/* A run that grows stays last, where the next will look first. */
static void add_to_log(struct recorder *recorder, const struct open_run *open, bool is_in_loop) {
    struct run run = open->run;
    struct run *end = recorder->log + recorder->log_count;
    run.key |= open->repeats ? ACCESS_REPEATS : 0;
    is_in_loop &= recorder->log_count > EXACT_SITES;
    for (uint32_t back = 1; back <= LOOK_BACK && back <= recorder->log_count; back++) {
        struct run old = *(end - back);
        if ((old.key == run.key || (is_in_loop && are_one_loops(&old, &run))) &&
            join(&old, run.first, run.end)) {
            *(end - back) = end[-1];
            end[-1] = old;
            return;
        }
    }
    if (recorder->log_count == recorder->log_room && !recorder->is_crowded)
        compact(recorder);
    if (recorder->log_count < recorder->log_room)
        recorder->log[recorder->log_count++] = run;
    else
        recorder->has_overflowed = true;
}

static NOINLINE void replace(struct feed *source, struct recorder *recorder, struct open_run *open,
                             struct run run) {
    recorder->pauses++; /* for a signal's handler */
    __asm__ volatile("" ::: "memory");
    if (open->run.key)
        add_to_log(recorder, open, open->run.key == run.key);
    else
        recorder->open[recorder->open_count++].slot_used = (uint32_t)(open - recorder->open);
    open->run = run;
    open->repeats = 0;
    if (is_long(recorder) && !source->mask)
        source->mask = MAP_SIZE - 1;
    __asm__ volatile("" ::: "memory");
    recorder->pauses--;
}

void recorder_close(struct recorder *recorder) {
    for (uint32_t i = 0; i < recorder->open_count; i++) {
        struct open_run *open = &recorder->open[recorder->open[i].slot_used];
        add_to_log(recorder, open, false);
        open->run.key = 0;
    }
    recorder->open_count = 0;
}

static uint32_t context_with(struct recorder *recorder, uint32_t outer, uint64_t address) {
    size_t slot =
        hash_slot(address + ((uint64_t)outer << 48), 32) % COUNT_OF(recorder->context_slots);
    for (uint32_t number = 0; (number = recorder->context_slots[slot]);
         slot = (slot + 1) % COUNT_OF(recorder->context_slots))
        if (recorder->contexts[number].address == address &&
            recorder->contexts[number].outer == outer)
            return number;
    const uint32_t number = FIRST_CONTEXT + recorder->context_count;
    if (outer == UNKNOWN_CONTEXT || number == CONTEXTS)
        return UNKNOWN_CONTEXT;
    recorder->context_count++;
    recorder->contexts[number] = (struct context){address, outer};
    return recorder->context_slots[slot] = (uint16_t)number;
}

/* A function that calls itself from one place stays in one context. */
static uint32_t context_of_calls(struct recorder *recorder) {
    uint32_t known = recorder->depth;
    while (known > 0 && !recorder->calls[known - 1].context)
        known--;
    uint32_t context = known > 0 ? recorder->calls[known - 1].context : OUTERMOST_CONTEXT;
    for (; known < recorder->depth && context != UNKNOWN_CONTEXT; known++) {
        struct call_in_progress *call = &recorder->calls[known];
        if (recorder->contexts[context].address != call->address)
            context = context_with(recorder, context, call->address);
        call->context = context;
    }
    return context;
}

/* Two callers of one accessor may take turns, and their runs then join only without contexts. */
static uint64_t find_context(struct recorder *recorder) {
    if (!recorder->line && (recorder->depth == MOST_CALLS || is_long(recorder)))
        return UNKNOWN_CONTEXT;
    recorder->pauses++; /* for a signal's handler */
    __asm__ volatile("" ::: "memory");
    const uint64_t context = recorder->line
                                 ? context_with(recorder, OUTERMOST_CONTEXT, recorder->line)
                                 : context_of_calls(recorder);
    recorder->context_bits = context << CONTEXT_SHIFT;
    __asm__ volatile("" ::: "memory");
    recorder->pauses--;
    return context << CONTEXT_SHIFT;
}

void recorder_begin_run(struct feed *source, struct recorder *recorder, uint64_t key,
                        uint64_t first, uint64_t end) {
    if (recorder->pauses)
        return;
    key |= recorder->context_bits ? recorder->context_bits : find_context(recorder);
    struct open_run *open = &recorder->open[slot_of_key(key)];
    if (open->run.key == key && open->run.first == first && open->run.end == end)
        open->repeats = 1;
    else if (open->run.key != key || !join(&open->run, first, end))
        replace(source, recorder, open, (struct run){key, first, end});
}

void recorder_tidy_contexts(struct recorder *recorder) {
    if (recorder->context_count < CONTEXTS / 4)
        return;
    for (size_t slot = 0; slot < COUNT_OF(recorder->context_slots); slot++)
        recorder->context_slots[slot] = 0;
    for (uint32_t i = 0; i < recorder->depth; i++)
        recorder->calls[i].context = 0;
    recorder->context_count = 0;
    recorder->context_bits = 0;
}
