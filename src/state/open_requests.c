#include "state/open_requests.h"

#include "report/coverage.h"
#include "report/limits.h"
#include "util/biased_lock.h"

#include <stdlib.h>
#include <utlist.h>

enum { FIRST_BUCKET_BITS = 10, RECORDS_AT_ONCE = 256, ENDS_SEARCHED = 32 };

/* The records of one handle form a list, oldest first. Only the oldest stands in a bucket. */
struct record {
    struct request_name name;
    struct callsite made; /* none for a namesake */
    struct callsite wait;
    struct record *prev, *next;
    /* In the oldest: */
    struct record *next_handle;
    size_t namesakes;
};

_Atomic uint32_t open_request_count;

static struct biased_lock guard;
static struct record *first_buckets[1 << FIRST_BUCKET_BITS];
static struct record **buckets = first_buckets;
static unsigned bucket_bits = FIRST_BUCKET_BITS;
static size_t records_made;
static struct record *spare;
/* Most requests end before the next is made, and so never enter the table. Empty without a site. */
static struct record newest;

/* The link that points to the handle's oldest record, or the null one that ends its bucket. */
INLINE struct record **list_of(uintptr_t handle) {
    struct record **link = &buckets[hash_slot(handle, bucket_bits)];
    while (*link && (*link)->name.handle != handle)
        link = &(*link)->next_handle;
    return link;
}

/* Without memory the buckets only get longer. */
static void double_buckets(void) {
    struct record **old = buckets;
    size_t old_count = (size_t)1 << bucket_bits;
    struct record **more = calloc(2 * old_count, sizeof(struct record *));
    if (!more)
        return;
    buckets = more;
    bucket_bits++;
    for (size_t i = 0; i < old_count; i++)
        for (struct record *record = old[i], *next = NULL; record; record = next) {
            struct record **bucket = &buckets[hash_slot(record->name.handle, bucket_bits)];
            next = record->next_handle;
            record->next_handle = *bucket;
            *bucket = record;
        }
    if (old != first_buckets)
        free(old);
}

/* Records are used again and never freed, so a steady program allocates nothing. */
static COLD bool make_spares(void) {
    if (!WITHIN_LIMIT(REQUESTS, records_made + RECORDS_AT_ONCE))
        return false;
    struct record *records = malloc(RECORDS_AT_ONCE * sizeof *records);
    if (!records) {
        coverage_gap("there was no memory to follow a request");
        return false;
    }
    for (size_t i = RECORDS_AT_ONCE; i-- > 0;)
        LL_PREPEND(spare, &records[i]);
    records_made += RECORDS_AT_ONCE;
    if (records_made > (size_t)1 << bucket_bits)
        double_buckets();
    return true;
}

static void insert(const struct record *content) {
    if (UNLIKELY(!spare) && !make_spares()) {
        store_relaxed(open_request_count, load_relaxed(open_request_count) - 1);
        return;
    }
    struct record *record = spare;
    struct record **list = list_of(content->name.handle);
    spare = record->next;
    *record = *content;
    DL_APPEND(*list, record);
    (*list)->namesakes += !record->made.address;
}

INLINE void insert_newest(void) {
    if (newest.made.address)
        insert(&newest);
    newest.made.address = NULL;
}

INLINE bool is_newest(struct request_name name) {
    return newest.made.address && newest.name.handle == name.handle &&
           newest.name.variable == name.variable;
}

void open_requests_add(struct request_name name, struct callsite made) {
    _Atomic bool *flag = biased_lock_enter(&guard, made.thread);
    insert_newest();
    newest.name = name;
    newest.made = made;
    newest.wait = (struct callsite){0};
    store_relaxed(open_request_count, load_relaxed(open_request_count) + 1);
    biased_lock_leave(flag);
}

void open_requests_add_namesake(struct request_name name) {
    _Atomic bool *flag = biased_lock_enter(&guard, thread_id());
    insert_newest();
    if (*list_of(name.handle)) {
        store_relaxed(open_request_count, load_relaxed(open_request_count) + 1);
        insert(&(struct record){.name = name});
    }
    biased_lock_leave(flag);
}

/* The newest first, since a variable that is used again has lost its older request. */
INLINE struct record *find_variable(struct record *oldest, const void *variable) {
    struct record *record = oldest;
    for (int step = 0; record && step < ENDS_SEARCHED; step++) {
        record = record->prev;
        if (record->name.variable == variable)
            return record;
        if (record == oldest)
            return NULL;
    }
    record = oldest;
    for (int step = 0; record && step < ENDS_SEARCHED; step++, record = record->next)
        if (record->name.variable == variable)
            return record;
    return NULL;
}

INLINE struct callsite take(struct record **list, struct record *record) {
    struct record *oldest = *list;
    struct record *next_handle = oldest->next_handle;
    size_t namesakes = oldest->namesakes - !record->made.address;
    DL_DELETE(oldest, record);
    if (oldest) {
        oldest->next_handle = next_handle;
        oldest->namesakes = namesakes;
    }
    *list = oldest ? oldest : next_handle;
    LL_PREPEND(spare, record);
    store_relaxed(open_request_count, load_relaxed(open_request_count) - 1);
    return record->made;
}

static NOINLINE struct callsite take_from_table(struct request_name name, bool *is_exact) {
    insert_newest();
    struct record **list = list_of(name.handle);
    if (!*list)
        return (struct callsite){0};
    struct record *exact = find_variable(*list, name.variable);
    bool is_sure = is_exact && ((*is_exact = exact) || !(*list)->namesakes);
    struct callsite made = take(list, exact ? exact : *list);
    return is_sure ? made : (struct callsite){0};
}

struct callsite open_requests_take(struct request_name name, bool *is_exact) {
    _Atomic bool *flag = biased_lock_enter(&guard, thread_id());
    struct callsite made = {0};
    if (is_newest(name)) {
        if (is_exact) {
            *is_exact = true;
            made = newest.made;
        }
        newest.made.address = NULL;
        store_relaxed(open_request_count, load_relaxed(open_request_count) - 1);
    } else {
        made = take_from_table(name, is_exact);
    }
    biased_lock_leave(flag);
    return made;
}

struct callsite open_requests_await(struct request_name name, struct callsite wait) {
    struct callsite other = {0};
    _Atomic bool *flag = biased_lock_enter(&guard, wait.thread);
    struct record *record =
        is_newest(name) ? &newest : find_variable(*list_of(name.handle), name.variable);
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
    insert_newest();
    while (load_relaxed(open_request_count) && !made.address) {
        while (!buckets[place])
            place = (place + 1) % ((size_t)1 << bucket_bits);
        made = take(&buckets[place], buckets[place]);
    }
    biased_lock_leave(flag);
    return made;
}
