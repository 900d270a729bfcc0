/* What programs and their libraries call by themselves in a build with -fsanitize=thread. Those
 * that tell of order between threads give it. The rest only steer the sanitizer's own reports. */
#include "instrument/tsan/entry.h"

#include <malloc.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
 */

/* Each ignores its arguments, and answers with 0 or NULL. */
#define INERT(name)                                                                                \
    FUNCTION(uintptr_t, name, (void)) {                                                            \
        return 0;                                                                                  \
    }

#define ORDERS(name, step)                                                                         \
    ENTRY(void, name, (const void *object)) {                                                      \
        tell(step, object);                                                                        \
    }
ORDERS(acquire, AFTER_ATOMIC_LOAD)
ORDERS(release, BEFORE_ATOMIC_STORE)
ORDERS(mutex_pre_unlock, BEFORE_ATOMIC_STORE)

ENTRY(void, mutex_post_lock, (const void *mutex, unsigned flags)) {
    enum { TRY_LOCK_FAILED = 1 << 5 };
    if (!(flags & TRY_LOCK_FAILED))
        tell(AFTER_ATOMIC_LOAD, mutex);
}

INERT(__tsan_mutex_create)
INERT(__tsan_mutex_destroy)
INERT(__tsan_mutex_pre_lock)
INERT(__tsan_mutex_post_unlock)
INERT(__tsan_mutex_pre_signal)
INERT(__tsan_mutex_post_signal)
INERT(__tsan_mutex_pre_divert)
INERT(__tsan_mutex_post_divert)

#define ANNOTATES(name, step)                                                                      \
    FUNCTION(void, name, (const char *file, int line, const void *object)) {                       \
        (void)file, (void)line;                                                                    \
        tell(step, object);                                                                        \
    }
#define HANDOVER(releases, acquires)                                                               \
    ANNOTATES(releases, BEFORE_ATOMIC_STORE)                                                       \
    ANNOTATES(acquires, AFTER_ATOMIC_LOAD)
HANDOVER(AnnotateHappensBefore, AnnotateHappensAfter)
HANDOVER(WTFAnnotateHappensBefore, WTFAnnotateHappensAfter)
HANDOVER(AnnotateRWLockReleased, AnnotateRWLockAcquired)
HANDOVER(AnnotatePCQPut, AnnotatePCQGet)
HANDOVER(AnnotateCondVarSignal, AnnotateCondVarWait)
ANNOTATES(AnnotateCondVarSignalAll, BEFORE_ATOMIC_STORE)

/* A fiber's handle is only a key for its clock, which goes with it from thread to thread. A
 * thread's first has the address of this variable. */
static FAST_THREAD_LOCAL const void *current_fiber;

ENTRY(const void *, get_current_fiber, (void)) {
    return current_fiber ? current_fiber : (const void *)&current_fiber;
}

ENTRY(const void *, create_fiber, (void)) {
    static _Atomic uintptr_t last = UINT64_C(1) << 62;
    const void *fiber = (const void *)++last;
    tell(BEFORE_ATOMIC_STORE, fiber);
    return fiber;
}

ENTRY(void, switch_to_fiber, (const void *fiber)) {
    tell(BEFORE_ATOMIC_STORE, __tsan_get_current_fiber());
    current_fiber = fiber;
    tell(AFTER_ATOMIC_LOAD, fiber);
}

INERT(__tsan_destroy_fiber)
INERT(__tsan_set_fiber_name)

#define UNALIGNED(bits)                                                                            \
    FUNCTION(uint##bits##_t, __sanitizer_unaligned_load##bits, (const void *address)) {            \
        uint##bits##_t value = 0;                                                                  \
        note(KEY(0), address, sizeof value);                                                       \
        memcpy(&value, address, sizeof value);                                                     \
        return value;                                                                              \
    }                                                                                              \
    FUNCTION(void, __sanitizer_unaligned_store##bits, (void *address, uint##bits##_t value)) {     \
        note(KEY(ACCESS_STORES), address, sizeof value);                                           \
        memcpy(address, &value, sizeof value);                                                     \
    }
UNALIGNED(16)
UNALIGNED(32)
UNALIGNED(64)

/* Callers keep the tag, and may test it. */
ENTRY(const void *, external_register_tag, (const char *object_type)) {
    return object_type;
}

INERT(__tsan_external_register_header)
INERT(__tsan_external_assign_tag)
INERT(__tsan_external_read)
INERT(__tsan_external_write)

/* The C library's allocator serves in place of the sanitizer's. */
FUNCTION(size_t, __sanitizer_get_allocated_size, (void *block)) {
    return malloc_usable_size(block);
}

FUNCTION(size_t, __sanitizer_get_estimated_allocated_size, (size_t size)) {
    return size;
}

INERT(__sanitizer_get_ownership)
INERT(__sanitizer_get_current_allocated_bytes)
INERT(__sanitizer_get_heap_size)
INERT(__sanitizer_get_free_bytes)
INERT(__sanitizer_get_unmapped_bytes)
INERT(__sanitizer_install_malloc_and_free_hooks)

#define NAMES_NOTHING(name)                                                                        \
    FUNCTION(void, name, (const void *address, const char *format, char *text, size_t room)) {     \
        (void)address, (void)format;                                                               \
        memset(text, 0, room < 2 ? room : 2); /* an empty name, and the end of the list */         \
    }
NAMES_NOTHING(__sanitizer_symbolize_pc)
NAMES_NOTHING(__sanitizer_symbolize_global)

FUNCTION(int, __sanitizer_acquire_crash_state, (void)) {
    static _Atomic int crashes;
    return crashes++ == 0;
}

FUNCTION(const char *, ThreadSanitizerQuery, (void)) {
    return "0";
}

FUNCTION(double, ValgrindSlowdown, (void)) {
    return 1;
}

/* clang-format off */
INERT(RunningOnValgrind) INERT(WTFAnnotateBenignRaceSized) INERT(AnnotateBenignRace)
INERT(AnnotateBenignRaceSized) INERT(AnnotateEnableRaceDetection) INERT(AnnotateExpectRace)
INERT(AnnotateFlushExpectedRaces) INERT(AnnotateFlushState) INERT(AnnotateIgnoreReadsBegin)
INERT(AnnotateIgnoreReadsEnd) INERT(AnnotateIgnoreSyncBegin) INERT(AnnotateIgnoreSyncEnd)
INERT(AnnotateIgnoreWritesBegin) INERT(AnnotateIgnoreWritesEnd) INERT(AnnotateMemoryIsInitialized)
INERT(AnnotateMemoryIsUninitialized) INERT(AnnotateMutexIsNotPHB)
INERT(AnnotateMutexIsUsedAsCondVar) INERT(AnnotateNewMemory) INERT(AnnotateNoOp)
INERT(AnnotatePCQCreate) INERT(AnnotatePCQDestroy) INERT(AnnotatePublishMemoryRange)
INERT(AnnotateUnpublishMemoryRange) INERT(AnnotateRWLockCreate) INERT(AnnotateRWLockCreateStatic)
INERT(AnnotateRWLockDestroy) INERT(AnnotateThreadName) INERT(AnnotateTraceMemory)
INERT(__tsan_ignore_thread_begin) INERT(__tsan_ignore_thread_end) INERT(__tsan_flush_memory)
INERT(__tsan_on_thread_idle) INERT(__tsan_get_alloc_stack) INERT(__tsan_get_current_report)
INERT(__tsan_get_report_data) INERT(__tsan_get_report_loc) INERT(__tsan_get_report_loc_object_type)
INERT(__tsan_get_report_mop) INERT(__tsan_get_report_mutex) INERT(__tsan_get_report_stack)
INERT(__tsan_get_report_tag) INERT(__tsan_get_report_thread) INERT(__tsan_get_report_unique_tid)
INERT(__tsan_locate_address) INERT(__sanitizer_get_module_and_offset_for_pc)
INERT(__sanitizer_get_report_path) INERT(__sanitizer_print_stack_trace)
INERT(__sanitizer_report_error_summary) INERT(__sanitizer_sandbox_on_notify)
INERT(__sanitizer_set_death_callback) INERT(__sanitizer_set_report_fd)
INERT(__sanitizer_set_report_path)
    /* clang-format on */
    /* NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
     */
