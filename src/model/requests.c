#include "model/requests.h"

struct request_entry recent_requests[1 << REQUEST_BITS];

bool request_is_known(uintptr_t handle) {
    return PEEK(recent_requests[hash_slot(handle, REQUEST_BITS)].handle) == handle;
}

struct errand request_recall(uintptr_t handle) {
    const struct request_entry *entry = &recent_requests[hash_slot(handle, REQUEST_BITS)];
    if (!request_is_known(handle))
        return (struct errand){.kind = ERRAND_UNSEEN};
    uint64_t envelope = PEEK(entry->envelope);
    uint32_t origin = PEEK(entry->origin);
    return (struct errand){.subject = PEEK(entry->subject),
                           .mark = PEEK(entry->mark),
                           .peer = (int32_t)(envelope >> 32),
                           .tag = (int32_t)envelope,
                           .kind = (uint16_t)(origin >> 16),
                           .call = (uint16_t)origin};
}
