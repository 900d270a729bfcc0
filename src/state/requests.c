#include "state/requests.h"

#include "os/biased_lock.h"
#include "report/coverage.h"
#include "report/limits.h"

#include <stddef.h>
#include <stdlib.h>
#include <utlist.h>

enum { FIRST_BUCKET_BITS = 10, RECORDS_AT_ONCE = 256, ENDS_SEARCHED = 32 };

struct request_entry request_cache[1 << REQUEST_CACHE_BITS];
_Atomic uint32_t open_request_count;
_Atomic bool has_had_open_requests;
bool requests_can_be_followed;
struct common_requests common_requests;

/* Not uthash: this is the hot path of MPI_Rput and MPI_Rget, and a key has many records. */
static struct request *first_buckets[REQUEST_INDICES][1 << FIRST_BUCKET_BITS];
static struct table {
    struct request **buckets;
    unsigned bits;
    size_t keys;
} tables[REQUEST_INDICES] = {{first_buckets[0], FIRST_BUCKET_BITS, 0},
                             {first_buckets[1], FIRST_BUCKET_BITS, 0},
                             {first_buckets[2], FIRST_BUCKET_BITS, 0}};

/* For the open requests and the spare records. */
static struct biased_lock lock;
static struct request *spare;
/* Most requests end before the next is made, and so never enter a table. Empty without a site. */
static struct request newest;

/* The link that points to the key's oldest record, or the null one that ends its bucket. */
INLINE struct request **list_of(enum request_index index, struct request_name name) {
    const bool by_variable = index == FOLLOWED_BY_VARIABLE;
    uint64_t key = name.handle + (by_variable ? (uintptr_t)name.variable << 7 : 0);
    struct request **link = &tables[index].buckets[hash_slot(key, tables[index].bits)];
    while (*link && ((*link)->name.handle != name.handle ||
                     (by_variable && (*link)->name.variable != name.variable)))
        link = &(*link)->links[index].next_key;
    return link;
}

/* Without memory the buckets only get longer. */
static NOINLINE void double_buckets(enum request_index index) {
    const struct table old = tables[index];
    struct request **more = calloc((size_t)2 << old.bits, sizeof(void *));
    if (!more)
        return;
    tables[index] = (struct table){more, old.bits + 1, old.keys};
    for (size_t i = 0; i < (size_t)1 << old.bits; i++)
        for (struct request *oldest = old.buckets[i], *next = NULL; oldest; oldest = next) {
            next = oldest->links[index].next_key;
            oldest->links[index].next_key = NULL;
            *list_of(index, oldest->name) = oldest;
        }
    if (old.buckets != first_buckets[index])
        free((void *)old.buckets);
}

/* Returns the oldest record of the request's key. */
INLINE struct request *link_request(enum request_index index, struct request *request) {
    if (UNLIKELY(tables[index].keys >> tables[index].bits))
        double_buckets(index);
    struct request **list = list_of(index, request->name);
    tables[index].keys += !*list;
    request->links[index].next_key = NULL;
    DL_APPEND2(*list, request, links[index].prev, links[index].next);
    return *list;
}

/* Returns the oldest record that the key has left, or NULL. */
INLINE struct request *unlink_request(enum request_index index, struct request **list,
                                      struct request *request) {
    struct request *oldest = *list;
    struct request *next_key = oldest->links[index].next_key;
    DL_DELETE2(oldest, request, links[index].prev, links[index].next);
    if (oldest)
        oldest->links[index].next_key = next_key;
    else
        tables[index].keys--;
    *list = oldest ? oldest : next_key;
    return oldest;
}

INLINE void recycle(struct request *request) {
    LL_PREPEND2(spare, request, links[OPEN_BY_HANDLE].next);
}

/* Records are used again and never freed, so a steady program allocates nothing. */
static COLD bool make_spares(void) {
    const size_t size = requests_can_be_followed
                            ? sizeof(struct request)
                            : offsetof(struct request, links[FOLLOWED_BY_HANDLE]);
    char *records = malloc(RECORDS_AT_ONCE * size);
    if (!records) {
        coverage_gap("there was no memory to follow a request");
        return false;
    }
    for (size_t i = RECORDS_AT_ONCE; i-- > 0;)
        recycle((void *)(records + i * size));
    return true;
}

/* NULL without memory, which is recorded as a gap. */
INLINE struct request *new_record(struct request_name name, bool is_open) {
    if (UNLIKELY(!spare) && !make_spares())
        return NULL;
    struct request *request = spare;
    spare = request->links[OPEN_BY_HANDLE].next;
    request->name = name;
    request->aliases = 0;
    request->is_open = is_open;
    request->races = NULL;
    return request;
}

INLINE void count_open(int change) {
    store_relaxed(open_request_count, load_relaxed(open_request_count) + (uint32_t)change);
}

/* The request has been counted. */
static void insert_open(const struct request *content) {
    struct request *request = WITHIN_LIMIT(REQUESTS, load_relaxed(open_request_count))
                                  ? new_record(content->name, true)
                                  : NULL;
    if (!request) {
        count_open(-1);
        return;
    }
    request->made = content->made;
    request->wait = content->wait;
    link_request(OPEN_BY_HANDLE, request)->aliases += !request->made.address;
}

INLINE void insert_newest(void) {
    if (newest.made.address)
        insert_open(&newest);
    newest.made.address = NULL;
}

INLINE bool is_newest(struct request_name name) {
    return newest.made.address && newest.name.handle == name.handle &&
           newest.name.variable == name.variable;
}

void open_requests_add(struct request_name name, struct callsite made) {
    store_relaxed(has_had_open_requests, true);
    _Atomic bool *flag = biased_lock_enter(&lock, made.thread);
    insert_newest();
    newest.name = name;
    newest.made = made;
    newest.wait = (struct callsite){0};
    count_open(1);
    biased_lock_leave(flag);
}

void open_requests_add_alias(struct request_name name) {
    _Atomic bool *flag = biased_lock_enter(&lock, thread_id());
    insert_newest();
    if (*list_of(OPEN_BY_HANDLE, name)) {
        count_open(1);
        insert_open(&(struct request){.name = name});
    } else {
        count_unrecorded_request(name.handle, 1);
    }
    biased_lock_leave(flag);
}

/* Looks at the newest open requests first, since a variable that is used again has lost its older
 * one, and then at the oldest. */
INLINE struct request *find_variable(struct request *oldest, const void *variable) {
    struct request *request = oldest;
    for (int step = 0; request && step < ENDS_SEARCHED; step++) {
        request = request->links[OPEN_BY_HANDLE].prev;
        if (request->name.variable == variable)
            return request;
        if (request == oldest)
            return NULL;
    }
    request = oldest;
    for (int step = 0; request && step < ENDS_SEARCHED; step++) {
        if (request->name.variable == variable)
            return request;
        request = request->links[OPEN_BY_HANDLE].next;
    }
    return NULL;
}

INLINE struct callsite close_request(struct request **list, struct request *request) {
    uint32_t aliases = (*list)->aliases - !request->made.address;
    struct request *oldest = unlink_request(OPEN_BY_HANDLE, list, request);
    if (oldest)
        oldest->aliases = aliases;
    request->is_open = false;
    if (!request->races)
        recycle(request);
    count_open(-1);
    return request->made;
}

static NOINLINE struct callsite take_from_table(struct request_name name, bool *is_exact) {
    insert_newest();
    struct request **list = list_of(OPEN_BY_HANDLE, name);
    if (!*list) {
        count_unrecorded_request(name.handle, -1);
        return (struct callsite){0};
    }
    struct request *exact = find_variable(*list, name.variable);
    const bool has_aliases = (*list)->aliases || has_unrecorded_requests(name.handle);
    struct callsite made = close_request(list, exact ? exact : *list);
    if (is_exact)
        *is_exact = exact && !has_aliases;
    return is_exact && (exact || !has_aliases) ? made : (struct callsite){0};
}

struct callsite open_requests_take(struct request_name name, bool *is_exact) {
    _Atomic bool *flag = biased_lock_enter(&lock, thread_id());
    struct callsite made = {0};
    if (is_newest(name)) {
        if (is_exact) {
            *is_exact = !has_unrecorded_requests(name.handle);
            made = newest.made;
        }
        newest.made.address = NULL;
        count_open(-1);
    } else {
        made = take_from_table(name, is_exact);
    }
    biased_lock_leave(flag);
    return made;
}

struct callsite open_requests_await(struct request_name name, struct callsite wait) {
    struct callsite other = {0};
    _Atomic bool *flag = biased_lock_enter(&lock, wait.thread);
    struct request *request =
        is_newest(name) ? &newest : find_variable(*list_of(OPEN_BY_HANDLE, name), name.variable);
    if (request && request->made.address) {
        if (request->wait.thread != wait.thread)
            other = request->wait;
        request->wait = wait;
    }
    biased_lock_leave(flag);
    return other;
}

struct callsite open_requests_take_leftover(void) {
    static size_t place;
    const struct table *table = &tables[OPEN_BY_HANDLE];
    _Atomic bool *flag = biased_lock_enter(&lock, thread_id());
    struct callsite made = {0};
    insert_newest();
    while (load_relaxed(open_request_count) && !made.address) {
        while (!table->buckets[place])
            place = (place + 1) % ((size_t)1 << table->bits);
        made = close_request(&table->buckets[place], table->buckets[place]);
    }
    biased_lock_leave(flag);
    return made;
}

bool request_follow(struct request_name name, struct race_request *races) {
    if (!requests_can_be_followed)
        abort();
    _Atomic bool *flag = biased_lock_enter(&lock, thread_id());
    insert_newest();
    struct request *request = find_variable(*list_of(OPEN_BY_HANDLE, name), name.variable);
    if (!request || request->races)
        request = new_record(name, false);
    if (request)
        request->races = races;
    biased_lock_leave(flag);
    if (request) {
        link_request(FOLLOWED_BY_HANDLE, request);
        link_request(FOLLOWED_BY_VARIABLE, request);
    }
    return request;
}

void request_unfollow(struct request *request) {
    unlink_request(FOLLOWED_BY_HANDLE, list_of(FOLLOWED_BY_HANDLE, request->name), request);
    unlink_request(FOLLOWED_BY_VARIABLE, list_of(FOLLOWED_BY_VARIABLE, request->name), request);
    _Atomic bool *flag = biased_lock_enter(&lock, thread_id());
    request->races = NULL;
    if (!request->is_open)
        recycle(request);
    biased_lock_leave(flag);
}

struct request *request_oldest_followed(enum request_index index, struct request_name name) {
    return *list_of(index, name);
}

struct handle_map persistent_requests;
static _Atomic long persistent_count; /* spares other programs the map's mutex */

bool persistent_request_add(struct request_name name, struct wait_dependency dependency) {
    if (load_relaxed(open_request_count))
        open_requests_add_alias(name);
    struct persistent_request *persistent = malloc(sizeof *persistent);
    if (persistent)
        *persistent = (struct persistent_request){name.handle, dependency, NULL};
    if (!persistent || !handle_map_insert(&persistent_requests, name.handle, persistent)) {
        free(persistent);
        return false;
    }
    persistent_count++;
    return true;
}

bool persistent_request_move(struct persistent_request *persistent, uintptr_t new_handle) {
    handle_map_remove(&persistent_requests, persistent->handle, persistent);
    persistent->handle = new_handle;
    return handle_map_insert(&persistent_requests, new_handle, persistent);
}

void persistent_request_remove(uintptr_t handle) {
    struct persistent_request *persistent =
        load_relaxed(persistent_count) ? persistent_request_find(handle) : NULL;
    if (!persistent)
        return;
    handle_map_remove(&persistent_requests, handle, persistent);
    persistent_count--;
    free(persistent);
}
