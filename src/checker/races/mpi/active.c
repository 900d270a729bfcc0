/* Fence, and post, start, complete and wait. An origin delivers its accesses before the call that
 * ends its epoch, so that they are there before any of the next epoch's. */
#include "checker/races/mpi/clock_channel.h"
#include "checker/races/mpi/clock_exchange.h"
#include "checker/races/mpi/delivery.h"
#include "checker/races/mpi/nostore.h"
#include "checker/races/mpi/pending.h"
#include "checker/races/mpi/record_batches.h"
#include "os/clock.h"

static void begin_promise(struct strand *strand, struct race_window *window, int assertion,
                          enum deed_epoch epoch, struct callsite call) {
    knowledge_drop(window->noput.knew);
    window->noput.knew = NULL;
    if (assertion & MPI_MODE_NOPUT && !(assertion & MPI_MODE_NOSUCCEED))
        pending_begin(&window->noput, strand, call, DEED_NOPUT, epoch);
}

static void end_promise(struct strand *strand, struct race_window *window, enum deed_epoch epoch) {
    struct target *own = window->noput.knew ? target_in(window, window->rank) : NULL;
    if (own && window->noput.epoch == epoch)
        pending_conclude(strand, window, own, &window->noput, FOR_UPDATES);
    knowledge_drop(window->noput.knew);
    window->noput.knew = NULL;
}

static NOINLINE void before_fence(struct race_window *window, int assertion, struct callsite call) {
    struct strand *strand = races_enter();
    if (assertion & MPI_MODE_NOSTORE)
        watch_compare(window->watch, call);
    for (int i = 0; i < window->known_count; i++)
        if (has_pending(known_target(window, i)) && !known_target(window, i)->lock.holds)
            pending_complete(strand, window, known_target(window, i), true, call);
    end_promise(strand, window, IN_FENCE_EPOCH);
    if (busy_docks)
        freight_send();
    races_leave();
}

int racing_Win_fence(int assertion, MPI_Win win) {
    FENCING_OR(wrap_Win_fence(assertion, win));
    struct race_window *window = race_window_of(win);
    if (!window)
        return wrap_Win_fence(assertion, win);
    struct callsite call = CALLSITE(CALL_Win_fence);
    before_fence(window, assertion, call);
    int error = wrap_Win_fence(assertion, win);
    if (error != MPI_SUCCESS)
        return error;
    /* The library's need not be a barrier, so a rank that never comes may be waited for here. */
    struct activity *activity = enter_at(IN_MEETING, call, window->id, ALL_TARGETS);
    struct strand *strand = races_enter();
    bool has_settled = meet_on_window(strand, window);
    watch_judge(strand, window, call);
    if (has_settled)
        delivery_retire();
    watch_begin(strand, window, call);
    begin_promise(strand, window, assertion, IN_FENCE_EPOCH, call);
    races_leave();
    return activity_leave(activity, error);
}

static NOINLINE void after_post(struct race_window *window, int assertion, struct callsite call) {
    const struct members *origins = PEEK(window->guarded->model.post.members);
    struct strand *strand = races_enter();
    watch_judge(strand, window, call);
    begin_promise(strand, window, assertion, IN_START_EPOCH, call);
    window->origin_count =
        origins ? (int)smaller((size_t)origins->count, (size_t)window->roster.count) : 0;
    window->posts = window->posts % UINT32_MAX + 1;
    strand->is_published = true;
    for (int i = 0; i < window->origin_count; i++) {
        window->origins[i] = origins->ranks[i];
        courier_send_clock(roster_at(&window->roster, origins->ranks[i]),
                           (struct label){window->id, TAG_POST, .exposure = window->posts},
                           strand->clock);
    }
    races_leave();
}

int racing_Win_post(MPI_Group group, int assertion, MPI_Win win) {
    FENCING_OR(wrap_Win_post(group, assertion, win));
    struct race_window *window = race_window_of(win);
    /* Across hosts, a passive epoch's put may have come before its record. */
    if (window && assertion & MPI_MODE_NOSTORE && !window->spans_hosts) {
        races_enter();
        watch_compare(window->watch, CALLSITE(CALL_Win_post));
        races_leave();
    }
    int error = wrap_Win_post(group, assertion, win);
    if (window && error == MPI_SUCCESS)
        after_post(window, assertion, CALLSITE(CALL_Win_post));
    return error;
}

int racing_Win_start(MPI_Group group, int assertion, MPI_Win win) {
    FENCING_OR(wrap_Win_start(group, assertion, win));
    int error = wrap_Win_start(group, assertion, win);
    struct race_window *window = race_window_of(win);
    if (window && error == MPI_SUCCESS)
        window->starts_unchecked = assertion & MPI_MODE_NOCHECK;
    return error;
}

/* NULL if it has not come in that time. */
static struct clock_letter *letter_from(int from, const struct race_window *window,
                                        enum window_tag tag, uint64_t patience_ns) {
    const struct label label = {window->id, .tag = tag};
    struct patience patience = {0};
    for (bool is_late = false;; is_late = courier_wait(&patience) >= patience_ns) {
        struct clock_letter *letter = courier_letter(from, &label, 0);
        if (letter || is_late)
            return letter;
    }
}

/* The library may wait for the post too, but only an epoch with operations has to. With
 * MPI_MODE_NOCHECK it has been made, unless the program is wrong. */
static bool hear_post(struct strand *strand, struct race_window *window, struct target *target) {
    uint64_t patience_ns = window->starts_unchecked ? LETTER_PATIENCE : UINT64_MAX;
    if (!has_pending(target) || target->has_lost_post)
        patience_ns = 0;
    for (target->posts_unread++; target->posts_unread > 0; target->posts_unread--) {
        struct clock_letter *letter =
            letter_from(target->world_rank, window, TAG_POST, patience_ns);
        target->has_lost_post = !letter && has_pending(target);
        if (!letter)
            return false;
        if (target->posts_unread == 1 && has_pending(target)) {
            strand_acquire(strand, letter->times);
            target->granted = knowledge_of(letter->times);
            target->exposure = letter->label.exposure;
        }
        courier_discard(target->world_rank, letter);
    }
    return target->granted;
}

/* An epoch with no operations does not wait for its post. That was sent before the window's end. */
void discard_unread_posts(const struct race_window *window) {
    for (int i = 0; i < window->known_count; i++) {
        struct target *target = known_target(window, i);
        for (struct clock_letter *letter = NULL;
             target->posts_unread > 0 &&
             (letter = letter_from(target->world_rank, window, TAG_POST, MILLISECOND));
             target->posts_unread--)
            courier_discard(target->world_rank, letter);
    }
}

static void complete_at(struct strand *strand, struct race_window *window, struct target *target,
                        struct callsite call) {
    if (target->lock.holds) /* The program is wrong, and has been told. */
        return;
    if (hear_post(strand, window, target)) {
        pending_complete(strand, window, target, true, call);
    } else if (has_pending(target)) {
        pending_discard(target);
        strand_assume_order(strand);
    }
    knowledge_drop(target->granted);
    target->granted = NULL;
    if (window->spans_hosts)
        freight_send_to(target->world_rank);
}

static NOINLINE void before_complete(struct race_window *window, const struct members *targets,
                                     struct callsite call) {
    struct strand *strand = races_enter();
    watch_pause(window->watch);
    for (int i = 0; i < targets->count; i++) {
        struct target *target = target_in(window, targets->ranks[i]);
        if (target)
            complete_at(strand, window, target, call);
    }
    strand->is_published = true;
    for (int i = 0; i < targets->count; i++)
        courier_send_clock(roster_at(&window->roster, targets->ranks[i]),
                           (struct label){window->id, .tag = TAG_COMPLETE}, strand->clock);
    if (busy_docks)
        freight_send();
    races_leave();
}

int racing_Win_complete(MPI_Win win) {
    FENCING_OR(wrap_Win_complete(win));
    struct race_window *window = race_window_of(win);
    const struct members *targets = window ? PEEK(window->guarded->model.start.members) : NULL;
    if (targets) {
        struct callsite call = CALLSITE(CALL_Win_complete);
        struct activity *activity = enter_at(IN_ACCESS, call, window->id, ALL_TARGETS);
        before_complete(window, targets, call);
        activity_leave(activity, 0);
    }
    return wrap_Win_complete(win);
}

static NOINLINE void after_wait(struct race_window *window, struct callsite call) {
    struct strand *strand = races_enter();
    for (int i = 0; i < window->origin_count; i++) {
        int from = roster_at(&window->roster, window->origins[i]);
        struct clock_letter *letter = letter_from(from, window, TAG_COMPLETE, LETTER_PATIENCE);
        if (letter) {
            strand_acquire(strand, letter->times);
            courier_discard(from, letter);
        } else {
            strand_assume_order(strand);
        }
    }
    window->origin_count = 0;
    end_promise(strand, window, IN_START_EPOCH);
    watch_begin(strand, window, call);
    races_leave();
}

int racing_Win_wait(MPI_Win win) {
    FENCING_OR(wrap_Win_wait(win));
    int error = wrap_Win_wait(win);
    struct race_window *window = race_window_of(win);
    if (window && error == MPI_SUCCESS)
        after_wait(window, CALLSITE(CALL_Win_wait));
    return error;
}

int racing_Win_test(MPI_Win win, int *done) {
    FENCING_OR(wrap_Win_test(win, done));
    int error = wrap_Win_test(win, done);
    struct race_window *window = race_window_of(win);
    if (window && error == MPI_SUCCESS && *done)
        after_wait(window, CALLSITE(CALL_Win_test));
    return error;
}
