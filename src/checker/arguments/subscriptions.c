#include "checker/arguments/subscriptions.h"

#include "mpi/job.h"
#include "os/biased_lock.h"
#include "os/thread.h"
#include "transport/control_channel.h"

#include <stdlib.h>
#include <utlist.h>

struct subscriber {
    int rank;
    struct subscriber *next;
};

struct subscription_message {
    uint64_t window;
    uint64_t detaches; /* how many a new subscriber's copy has seen */
    int64_t sender;    /* its rank in the window */
};

static struct biased_lock lock;
static struct directory *directories; /* by window */
static int subscribe_kind;            /* the sender has a copy of the receiver's regions */
static int detach_kind;               /* the receiver's copy of the sender's is out of date */

static void tell(const struct directory *directory, int rank, int kind, uint64_t detaches) {
    struct subscription_message message = {directory->window, detaches, directory->rank};
    control_channel_enqueue(rank_map_at(&directory->rank_map, rank), kind, &message,
                            sizeof message);
}

static struct region_table *copy_of(const struct directory *directory, int target) {
    return (struct region_table *)sparse_get(&directory->copies, (unsigned)target);
}

/* Can fail only for a target's first copy. */
static bool set_copy(struct directory *directory, int target, struct region_table *copy) {
    return sparse_set(&directory->copies, (unsigned)target, (uintptr_t)copy);
}

/* NULL if the window has been freed. */
static struct directory *directory_of(const struct subscription_message *message) {
    struct directory *directory = NULL;
    HASH_FIND(hh, directories, &message->window, sizeof message->window, directory);
    return directory;
}

static void receive_subscription(int from, void *payload, size_t size) {
    (void)from, (void)size;
    const struct subscription_message *message = payload;
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    struct directory *directory = directory_of(message);
    struct subscriber *subscriber = NULL;
    if (directory && message->detaches == directory_detaches(directory) &&
        (subscriber = malloc(sizeof *subscriber))) {
        subscriber->rank = (int)message->sender;
        LL_PREPEND(directory->subscribers, subscriber);
    } else if (directory) {
        tell(directory, (int)message->sender, detach_kind, 0);
    }
    biased_lock_leave(held);
}

static void receive_detach(int from, void *payload, size_t size) {
    (void)from, (void)size;
    const struct subscription_message *message = payload;
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    struct directory *directory = directory_of(message);
    if (directory) {
        free(copy_of(directory, (int)message->sender));
        set_copy(directory, (int)message->sender, NULL);
    }
    biased_lock_leave(held);
}

void subscriptions_start(void) {
    subscribe_kind = message_add_kind(receive_subscription);
    detach_kind = message_add_kind(receive_detach);
}

void subscriptions_open(struct directory *directory) {
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    HASH_ADD(hh, directories, window, sizeof directory->window, directory);
    biased_lock_leave(held);
    if (!HASH_WAS_ADDED(directory))
        job_out_of_memory();
}

static void free_copy(uintptr_t copy) {
    free((void *)copy);
}

static void drop_first_subscriber(struct directory *directory) {
    struct subscriber *first = directory->subscribers;
    directory->subscribers = first->next;
    free(first);
}

void subscriptions_close(struct directory *directory) {
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    HASH_DEL(directories, directory);
    biased_lock_leave(held);
    sparse_destroy(&directory->copies, free_copy);
    while (directory->subscribers)
        drop_first_subscriber(directory);
}

/* A rank that has a copy is subscribed already. */
void subscribe(struct directory *directory, int target, struct region_table *copy) {
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    struct region_table *former = copy_of(directory, target);
    if (!set_copy(directory, target, copy))
        free(copy);
    else if (former)
        free(former);
    else
        tell(directory, target, subscribe_kind, copy->detaches);
    biased_lock_leave(held);
    control_channel_send();
}

struct coverage coverage_in_copy(struct directory *directory, int target,
                                 const struct piece *layout, uint32_t *end_entry) {
    struct coverage coverage = {.verdict = NOT_COVERED};
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    const struct region_table *copy = copy_of(directory, target);
    if (copy) {
        coverage = coverage_of(copy, directory->window, layout);
        *end_entry = copy->end_entry;
    }
    biased_lock_leave(held);
    return coverage;
}

void extend_copy(struct directory *directory, int target, const struct region_table *more,
                 uint32_t first_entry) {
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    struct region_table *copy = copy_of(directory, target);
    if (copy && copy->end_entry == first_entry && copy->detaches == more->detaches &&
        regions_merge(&copy, more))
        set_copy(directory, target, copy);
    biased_lock_leave(held);
}

void tell_of_detach(struct directory *directory) {
    _Atomic bool *held = biased_lock_enter(&lock, thread_id());
    for (; directory->subscribers; drop_first_subscriber(directory))
        tell(directory, directory->subscribers->rank, detach_kind, 0);
    biased_lock_leave(held);
    control_channel_send();
}
