#include "model/open_requests.h"

#include "base/biased_lock.h"

#include <utlist.h>

enum { MOST_REQUESTS = 1 << 16, BUCKET_BITS = 12, ENDS_SEARCHED = 32 };

struct record {
    struct request_name name;
    struct callsite made; /* none for a namesake */
    struct callsite wait;
    struct record *prev, *next;
};

_Atomic uint32_t open_request_count;

static struct biased_lock guard;
static struct record *buckets[1 << BUCKET_BITS]; /* oldest first */
static struct record records[MOST_REQUESTS];
static size_t records_used;
static struct record *spare;

static struct record **bucket_of(uintptr_t handle) {
    return &buckets[hash_slot(handle, BUCKET_BITS)];
}

static void add(struct request_name name, struct callsite made) {
    struct record *record = spare;
    if (record)
        spare = record->next;
    else if (records_used < MOST_REQUESTS)
        record = &records[records_used++];
    if (record) {
        *record = (struct record){.name = name, .made = made};
        DL_APPEND(*bucket_of(name.handle), record);
        POKE(open_request_count, PEEK(open_request_count) + 1);
    }
}

void open_requests_add(struct request_name name, struct callsite made) {
    _Atomic bool *flag = biased_lock_enter(&guard, made.thread);
    add(name, made);
    biased_lock_leave(flag);
}

static struct record *first_with(uintptr_t handle, struct record *record) {
    while (record && record->name.handle != handle)
        record = record->next;
    return record;
}

void open_requests_add_namesake(struct request_name name) {
    _Atomic bool *flag = biased_lock_enter(&guard, thread_id());
    if (first_with(name.handle, *bucket_of(name.handle)))
        add(name, (struct callsite){0});
    biased_lock_leave(flag);
}

static bool is_named(const struct record *record, struct request_name name) {
    return record->name.handle == name.handle && record->name.variable == name.variable;
}

/* The newest first, since a variable that is used again has lost its older request. */
static struct record *find(struct request_name name, bool is_exact) {
    struct record *oldest = *bucket_of(name.handle);
    struct record *record = oldest;
    for (int step = 0; record && step < ENDS_SEARCHED; step++) {
        record = record->prev;
        if (is_named(record, name))
            return record;
        if (record == oldest)
            break;
    }
    record = oldest;
    for (int step = 0; record && step < ENDS_SEARCHED; step++, record = record->next)
        if (is_named(record, name))
            return record;
    record = first_with(name.handle, oldest);
    return is_exact ? NULL : record;
}

static struct callsite take(struct record *record) {
    if (!record)
        return (struct callsite){0};
    struct record **bucket = bucket_of(record->name.handle);
    DL_DELETE(*bucket, record);
    LL_PREPEND(spare, record);
    POKE(open_request_count, PEEK(open_request_count) - 1);
    return record->made;
}

static bool has_namesake(const struct record *record) {
    for (uintptr_t handle = record->name.handle; record; record = first_with(handle, record->next))
        if (!record->made.address)
            return true;
    return false;
}

struct callsite open_requests_take(struct request_name name, bool *is_exact) {
    _Atomic bool *flag = biased_lock_enter(&guard, thread_id());
    struct record *record = find(name, false);
    bool is_sure =
        is_exact && record && ((*is_exact = is_named(record, name)) || !has_namesake(record));
    struct callsite made = take(record);
    biased_lock_leave(flag);
    return is_sure ? made : (struct callsite){0};
}

struct callsite open_requests_await(struct request_name name, struct callsite wait) {
    struct callsite other = {0};
    _Atomic bool *flag = biased_lock_enter(&guard, wait.thread);
    struct record *record = find(name, true);
    if (record && !record->made.address)
        record = NULL;
    if (record && record->wait.thread != wait.thread)
        other = record->wait;
    if (record)
        record->wait = wait;
    biased_lock_leave(flag);
    return other;
}

struct callsite open_requests_take_leftover(void) {
    static size_t place;
    _Atomic bool *flag = biased_lock_enter(&guard, thread_id());
    struct callsite made = {0};
    while (PEEK(open_request_count) && !made.address) {
        while (!buckets[place])
            place = (place + 1) % COUNT_OF(buckets);
        made = take(buckets[place]);
    }
    biased_lock_leave(flag);
    return made;
}
