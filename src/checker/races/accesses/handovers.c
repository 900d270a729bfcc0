#include "checker/races/accesses/handovers.h"

#include "checker/races/accesses/polling.h"
#include "checker/races/mpi/delivery.h"

static struct flag_set dropped_words;

void handovers_keep_stores(const struct recorder *recorder) {
    for (const struct run *run = recorder->log; run < recorder->log + recorder->log_count; run++)
        if (run->key & ACCESS_STORES && could_be_flag(run) &&
            !flag_set_add(&dropped_words, bytes_of(run)))
            note_forgetting(&(struct access_record){.access_class.rank = job.rank});
}

static bool may_acquire(const struct run *run) {
    if (run->key & ACCESS_IS_ATOMIC)
        return true;
    return !(run->key & (ACCESS_STORES | ACCESS_IN_CALL)) && could_be_flag(run) &&
           polling_of_load(site_of_run(run), false);
}

static bool stores_to(const struct run *run, struct address_range bytes) {
    return run->key & ACCESS_STORES && ranges_overlap(bytes_of(run), bytes);
}

/* The engine runs one thread at a time, so another's recorder can be read. */
static bool has_stored(const struct recorder *recorder, struct address_range bytes) {
    for (uint32_t i = 0; i < recorder->open_count; i++)
        if (stores_to(&recorder->open[recorder->open[i].slot_used].run, bytes))
            return true;
    for (uint32_t i = 0; i < recorder->log_count; i++)
        if (stores_to(&recorder->log[i], bytes))
            return true;
    return false;
}

static bool polls_other_thread(const struct thread_state *thread, const struct recorder *own,
                               struct address_range flag) {
    bool has_acquired =
        flag_set_overlaps(&dropped_words, flag) || delivery_has_unordered_store(thread, flag);
    for (struct recorder *other = races.recorders; other; other = other->next)
        if (other != own && has_stored(other, flag))
            has_acquired = other->is_overtaken = true;
    return has_acquired;
}

void handovers_find(struct thread_state *thread, const struct recorder *own) {
    bool has_acquired = false;
    for (const struct run *run = own->log; run < own->log + own->log_count; run++)
        has_acquired |= may_acquire(run) && polls_other_thread(thread, own, bytes_of(run));
    if (!has_acquired)
        return;
    thread_states.assumed++;
    thread_acquire_all(thread);
}
