#include "checker/profile/causes.h"

#include "mpi/job.h"
#include "os/clock.h"
#include "state/comm_naming.h"
#include "state/locks.h"
#include "transport/host_memory.h"
#include "util/arithmetic.h"

enum { EVENT_BITS = 4 };

/* Longer than two ticks of any kernel's. */
#define LONG_WAIT (25 * MILLISECOND)

/* A reader may see a note half changed, which misplaces one sample. */
struct note {
    _Atomic uint64_t subject; /* with the kind; for an absence, when it began */
    _Atomic uint64_t at;
    _Atomic uint64_t row;
    _Atomic int detail;
};

struct rank_notes {
    _Alignas(64) struct note absence;
    struct note events[1 << EVENT_BITS];
};

static struct sparse_array notes_by_rank;
static struct rank_notes *own_notes;

void causes_start(void) {
    static struct host_memory memory;
    MPI_Comm comm = MPI_COMM_NULL;
    struct rank_map ranks = {0};
    int own = 0;
    int count = 0;
    if (library.Comm_split_type(job.everyone, MPI_COMM_TYPE_SHARED, job.rank, MPI_INFO_NULL,
                                &comm) != MPI_SUCCESS)
        return;
    library.Comm_rank(comm, &own);
    library.Comm_size(comm, &count);
    const size_t size = sizeof *own_notes;
    if (host_memory_map(&memory, comm,
                        &(struct host_memory_request){size * (size_t)count, 0, size * (size_t)own,
                                                      .own_size = size}) == 0 &&
        read_rank_map(library.Comm_group, comm, &ranks)) {
        struct rank_notes *all = (void *)memory.base;
        own_notes = &all[own];
        for (int i = 0; i < count; i++)
            sparse_set(&notes_by_rank, (unsigned)rank_map_at(&ranks, i), (uintptr_t)&all[i]);
    }
    rank_map_release(&ranks);
    library.Comm_free(&comm);
}

static const struct rank_notes *notes_of(int world_rank) {
    return (const void *)sparse_get(&notes_by_rank, (unsigned)world_rank);
}

bool causes_host_has_all(const struct rank_map *members) {
    for (int rank = 0; rank < members->count; rank++)
        if (!notes_of(rank_map_at(members, rank)))
            return false;
    return true;
}

static void write_note(struct note *note, uint64_t subject, int detail, uint64_t at,
                       struct row *row) {
    store_relaxed(note->subject, subject);
    store_relaxed(note->detail, detail);
    store_relaxed(note->row, row ? row_fingerprint(row) : 0);
    store_relaxed(note->at, at);
}

static uint64_t subject_of(struct event event) {
    return event.subject * 8 + event.kind;
}

void note_event(struct event event, uint64_t at, struct row *row) {
    const uint64_t subject = subject_of(event);
    if (own_notes)
        write_note(
            &own_notes->events[hash_slot(subject + ((uint64_t)event.detail << 3), EVENT_BITS)],
            subject, event.detail, at, row);
}

void note_absence(uint64_t since, uint64_t until, struct row *row) {
    if (own_notes)
        write_note(&own_notes->absence, since, 0, until, row);
}

/* Its `ns` is the time of the note. */
static void keep_later(struct cause *latest, int rank, struct event event, uint64_t before) {
    const struct rank_notes *notes = rank == job.rank ? NULL : notes_of(rank);
    for (size_t i = 0; notes && i < COUNT_OF(notes->events); i++) {
        const struct note *note = &notes->events[i];
        const int detail = load_relaxed(note->detail);
        const uint64_t at = load_relaxed(note->at);
        if (at > latest->ns && at < before && load_relaxed(note->subject) == subject_of(event) &&
            (detail == event.detail || detail == ALL_TARGETS || event.detail == ALL_TARGETS))
            *latest = (struct cause){latest->kind, rank, load_relaxed(note->row), at};
    }
}

static void blame_other_host(struct wait wait, int rank) {
    if (wait.until - wait.since >= LONG_WAIT)
        row_add_cause(wait.row,
                      (struct cause){CAUSE_OTHER_HOST, rank, .ns = wait.until - wait.since});
}

void blame_latest(struct wait wait, struct event event, const struct members *group) {
    static const enum wait_cause causes[] = {[EVENT_COLLECTIVE] = CAUSE_LATE_COLLECTIVE,
                                             [EVENT_POST] = CAUSE_LATE_POST,
                                             [EVENT_COMPLETE] = CAUSE_LATE_COMPLETE};
    struct cause latest = {causes[event.kind], .ns = wait.since};
    int elsewhere = 0;
    int other = -1;
    for (int i = 0; i < (group ? group->count : wait.members->count); i++) {
        const int member = group ? group->ranks[i] : i;
        if (member < 0 || member >= wait.members->count)
            continue;
        const int rank = rank_map_at(wait.members, member);
        if (notes_of(rank))
            keep_later(&latest, rank, event, wait.until + 1);
        else
            other = elsewhere++ ? -1 : rank;
    }
    const uint64_t arrival = latest.ns;
    if ((latest.ns -= wait.since) > 0)
        row_add_cause(wait.row, latest);
    wait.since = arrival;
    if (elsewhere)
        blame_other_host(wait, other);
}

/* Each holder is blamed from the unlock before its own. Returns the time of the last unlock. */
static uint64_t blame_holders(struct wait wait, struct event unlock) {
    struct cause later = {0};
    uint64_t last = wait.since;
    for (uint64_t before = wait.until + 1; before > wait.since; before = later.ns) {
        struct cause holder = {CAUSE_LOCK_HOLDER, .ns = wait.since};
        for (int member = 0; member < wait.members->count; member++)
            for (struct event event = {EVENT_EXCLUSIVE_UNLOCK, unlock.detail, unlock.subject};
                 event.kind >= EVENT_SHARED_UNLOCK + (unlock.kind == EVENT_SHARED_UNLOCK);
                 event.kind--)
                keep_later(&holder, rank_map_at(wait.members, member), event, before);
        if (later.ns)
            row_add_cause(wait.row,
                          (struct cause){later.kind, later.rank, later.row, later.ns - holder.ns});
        last = larger(last, holder.ns);
        later = holder;
    }
    return last;
}

void blame_target(struct wait wait, struct event unlock, bool may_need_progress,
                  bool needs_little) {
    wait.since = blame_holders(wait, unlock);
    if (!may_need_progress || unlock.detail < 0 || unlock.detail >= wait.members->count)
        return;
    const int rank = rank_map_at(wait.members, unlock.detail);
    const struct rank_notes *notes = notes_of(rank);
    if (!notes && needs_little)
        blame_other_host(wait, rank);
    if (!notes || rank == job.rank)
        return;
    const uint64_t since = larger(wait.since, load_relaxed(notes->absence.subject));
    const uint64_t until = smaller(wait.until, load_relaxed(notes->absence.at));
    if (since < until && (needs_little || until - since >= LONG_WAIT))
        row_add_cause(wait.row, (struct cause){CAUSE_OUTSIDE_MPI, rank,
                                               load_relaxed(notes->absence.row), until - since});
}
