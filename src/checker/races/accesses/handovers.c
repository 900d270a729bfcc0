#include "checker/races/accesses/handovers.h"

#include "checker/races/accesses/polling.h"
#include "checker/races/mpi/delivery.h"

static struct flag_set dropped_words;

/* The object that stands for them all. */
#define DROPPED ((uintptr_t)&dropped_words)

void keep_dropped_stores(struct thread_state *thread, const struct recorder *recorder) {
    for (const struct run *run = recorder->log; run < recorder->log + recorder->log_count; run++)
        if (run->key & ACCESS_STORES && could_be_flag(run) &&
            !flag_set_add(&dropped_words, bytes_of(run)))
            note_forgetting(&(struct access_record){.access_class.rank = job.rank});
    thread_release_to(thread, DROPPED);
}

static bool may_acquire(const struct run *run) {
    if (run->key & ACCESS_IS_ATOMIC)
        return true;
    return !(run->key & (ACCESS_STORES | ACCESS_IN_CALL)) && could_be_flag(run) &&
           polling_of_load(site_of_run(run), false);
}

/* The engine runs one thread at a time, so another's recorder can be read. */
static size_t run_count(const struct recorder *recorder) {
    return (size_t)recorder->open_count + recorder->log_count;
}

static const struct run *run_at(const struct recorder *recorder, size_t index) {
    return index < recorder->open_count ? &recorder->open[recorder->open[index].slot_used].run
                                        : &recorder->log[index - recorder->open_count];
}

static bool has_stored(const struct recorder *recorder, struct address_range bytes) {
    for (size_t i = 0; i < run_count(recorder); i++) {
        const struct run *run = run_at(recorder, i);
        if (run->key & ACCESS_STORES && ranges_overlap(bytes_of(run), bytes))
            return true;
    }
    return false;
}

/* A thread's clock stands still until its log is submitted, and so lacks what it has polled. */
static void overtake(struct thread_state *thread, struct recorder *other) {
    bool has_polled = !other->state;
    for (size_t i = 0; i < run_count(other) && !has_polled; i++)
        has_polled = may_acquire(run_at(other, i));
    other->is_overtaken = true;
    if (has_polled) {
        thread_acquire_all(thread);
        thread_acquire(thread, copy_inboxes(thread));
    } else {
        thread_publish_locally(other->state);
        thread_acquire(thread, other->state->clock);
    }
}

void find_handovers(struct thread_state *thread, const struct recorder *own) {
    for (const struct run *run = own->log; run < own->log + own->log_count; run++) {
        if (!may_acquire(run))
            continue;
        const struct address_range flag = bytes_of(run);
        const uint64_t version = thread->version;
        if (flag_set_overlaps(&dropped_words, flag))
            thread_acquire_from(thread, DROPPED);
        if (delivery_has_unordered_store(thread, flag, NULL)) {
            delivery_has_unordered_store(thread, flag, blank_copy(thread));
            thread_acquire(thread, thread->copy);
        }
        for (struct recorder *other = races.recorders; other; other = other->next)
            if (other != own && has_stored(other, flag))
                overtake(thread, other);
        if (thread->version != version)
            note_assumption_at(
                ASSUMED_THREAD_FLAG,
                (struct callsite){(const void *)site_of_run(run), .call = CALL_load});
    }
}
