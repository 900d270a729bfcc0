/* What is known of the program's requests.
 *
 * A library may give one handle to all requests that are complete from the start. So a handle may
 * have many records, and the address of the program's variable tells them apart where it can.
 *
 * A message or a collective needs only its wait dependency, and gets no record for that. It goes
 * into a cache, which takes no lock on the hot path, and which the watchdog can read. */
#pragma once

#include "report/symbols/callsite.h"
#include "state/wait_dependency.h"
#include "util/handle_map.h"

struct request_name {
    uintptr_t handle;
    const void *variable;
};

/* A request is open until a wait or test is taken to have completed it, and followed while the race
 * detector has a part on it. Where the variable is unknown the two end at different times, since
 * each errs towards silence: a completion closes one request of its handle, but orders them all. */
enum request_index { OPEN_BY_HANDLE, FOLLOWED_BY_HANDLE, FOLLOWED_BY_VARIABLE, REQUEST_INDICES };

struct request {
    struct request_name name;
    struct callsite made; /* none for an alias: any other request with an operation's handle */
    struct callsite wait;
    uint32_t aliases; /* in the oldest open record of a handle: how many it has */
    bool is_open;
    struct race_request *races; /* the part of checker/races, or NULL */
    /* The records of one key form a list of utlist's, whose oldest stands in a bucket. */
    struct request_links {
        struct request *prev, *next, *next_key;
    } links[REQUEST_INDICES];
};

INTERNAL _Atomic uint32_t open_request_count;

/* Requests may share a handle, so an operation's can be open although the count is 0. */
INTERNAL _Atomic bool has_had_open_requests;

/* The library's handle for requests that are complete from the start. Those that have it and have
 * no record are counted, since one may be moved to the variable of an operation made later. */
INTERNAL struct common_requests {
    uintptr_t handle; /* 0 if there is none */
    bool are_concurrent;
    _Atomic long unrecorded;
} common_requests;

INLINE bool has_unrecorded_requests(uintptr_t handle) {
    return handle == common_requests.handle && load_relaxed(common_requests.unrecorded) > 0;
}

/* A request from a call that we do not see ends without having been counted. */
INLINE void count_unrecorded_request(uintptr_t handle, long change) {
    if (change > 0 ? handle != common_requests.handle : !has_unrecorded_requests(handle))
        return;
    if (UNLIKELY(common_requests.are_concurrent))
        atomic_fetch_add_explicit(&common_requests.unrecorded, change, memory_order_relaxed);
    else
        store_relaxed(common_requests.unrecorded,
                      load_relaxed(common_requests.unrecorded) + change);
}

/* For an RMA operation's request. */
void open_requests_add(struct request_name name, struct callsite made);

/* For any other request. It gets a record only if an open one has its handle. */
void open_requests_add_alias(struct request_name name);

/* Closes the likeliest request. Given `is_exact`, returns where that was made if it was found by
 * its variable or only operations have its handle. It is exact if both hold, since requests can
 * move. */
struct callsite open_requests_take(struct request_name name, bool *is_exact);

/* Notes a wait. Returns one that another thread began on the same variable, or no site. */
struct callsite open_requests_await(struct request_name name, struct callsite wait);

/* Closes any operation's request, and returns where it was made; no site once none is left. */
struct callsite open_requests_take_leftover(void);

/* Set before the program's first call, if at all. Otherwise records end after their first links,
 * since a program with many open requests pays for each page that they take. */
INTERNAL bool requests_can_be_followed;

/* The next three need that. They, and the lists of followed requests, need the race detector's own
 * lock. request_follow returns false without memory. */
bool request_follow(struct request_name name, struct race_request *races);
void request_unfollow(struct request *request);
struct request *request_oldest_followed(enum request_index index, struct request_name name);

/* A persistent send or receive, from which each start makes a request like any other. */
struct persistent_request {
    uintptr_t handle;
    struct wait_dependency dependency;
    struct race_persistent *races; /* the part of checker/races, or NULL */
};

INTERNAL struct handle_map persistent_requests;

INLINE struct persistent_request *persistent_request_find(uintptr_t handle) {
    return handle_map_find(&persistent_requests, handle);
}

/* Adding and moving return false without memory, and the request cannot be found then. */
bool persistent_request_add(struct request_name name, struct wait_dependency dependency);
bool persistent_request_move(struct persistent_request *persistent, uintptr_t new_handle);

/* Does nothing for a request that is not persistent. */
void persistent_request_remove(uintptr_t handle);

/* The cache. A newer request may push an older one out, whose wait then cannot be followed. */
enum { REQUEST_CACHE_BITS = 12 };

/* Two threads' requests may meet in one entry, which `checksum` then shows. */
INTERNAL struct request_entry {
    _Alignas(64) _Atomic uintptr_t handle;
    _Atomic uint64_t subject, mark, envelope, origin, senders, checksum;
} request_cache[1 << REQUEST_CACHE_BITS];

/* For a wildcard receive: its communicator's rank r is world rank first + r * stride. */
struct senders {
    int32_t first;
    int32_t stride; /* 0 if the ranks are not evenly spaced */
};

/* Of a handle's two entries, the one that it has, or else one that is free, or else the first. */
INLINE struct request_entry *request_entry(uintptr_t handle) {
    size_t slot = hash_slot(handle, REQUEST_CACHE_BITS);
    uintptr_t in_first = load_relaxed(request_cache[slot].handle);
    if (LIKELY(in_first == handle))
        return &request_cache[slot];
    uintptr_t in_second = load_relaxed(request_cache[slot ^ 1].handle);
    bool takes_second = in_second == handle || (in_first && !in_second);
    return &request_cache[UNLIKELY(takes_second) ? slot ^ 1 : slot];
}

INLINE uint64_t two_halves(int32_t high, int32_t low) {
    return (uint64_t)(uint32_t)high << 32 | (uint32_t)low;
}

INLINE void request_note_from(uintptr_t handle, const struct wait_dependency *dependency,
                              struct senders from) {
    struct request_entry *entry = request_entry(handle);
    uint64_t envelope = two_halves(dependency->peer, dependency->tag);
    uint64_t origin = two_halves(dependency->kind, dependency->call);
    uint64_t senders = two_halves(from.first, from.stride);
    store_relaxed(entry->handle, handle);
    store_relaxed(entry->subject, dependency->subject);
    store_relaxed(entry->mark, dependency->mark);
    store_relaxed(entry->envelope, envelope);
    store_relaxed(entry->origin, origin);
    store_relaxed(entry->senders, senders);
    store_relaxed(entry->checksum,
                  handle + dependency->subject + dependency->mark + envelope + origin + senders);
}

INLINE void request_note(uintptr_t handle, const struct wait_dependency *dependency) {
    request_note_from(handle, dependency, (struct senders){0});
}

/* For the new request of a message or a collective. */
INLINE void request_begun(struct request_name name, struct wait_dependency dependency,
                          struct senders senders) {
    request_note_from(name.handle, &dependency, senders);
    if (UNLIKELY(load_relaxed(open_request_count)))
        open_requests_add_alias(name);
    else
        count_unrecorded_request(name.handle, 1);
}

/* Once the library has taken the handle back, since a call that we do not see may get it next. */
INLINE void request_forget(uintptr_t handle) {
    size_t slot = hash_slot(handle, REQUEST_CACHE_BITS);
    if (LIKELY(load_relaxed(request_cache[slot].handle) == handle))
        store_relaxed(request_cache[slot].handle, 0);
    else if (load_relaxed(request_cache[slot ^ 1].handle) == handle)
        store_relaxed(request_cache[slot ^ 1].handle, 0);
}

struct cached_request {
    struct wait_dependency dependency; /* DEPENDENCY_UNSEEN unless it is known */
    struct senders senders;
    bool is_known;
};

INLINE struct cached_request request_recall(uintptr_t handle) {
    const struct request_entry *entry = request_entry(handle);
    uint64_t subject = load_relaxed(entry->subject);
    uint64_t mark = load_relaxed(entry->mark);
    uint64_t envelope = load_relaxed(entry->envelope);
    uint64_t origin = load_relaxed(entry->origin);
    uint64_t senders = load_relaxed(entry->senders);
    if (load_relaxed(entry->handle) != handle ||
        load_relaxed(entry->checksum) != handle + subject + mark + envelope + origin + senders)
        return (struct cached_request){0};
    return (struct cached_request){{subject, mark, (int32_t)(envelope >> 32), (int32_t)envelope,
                                    (uint16_t)(origin >> 32), (uint16_t)origin},
                                   {(int32_t)(senders >> 32), (int32_t)senders},
                                   true};
}
