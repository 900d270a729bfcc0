#include "checker/races/accesses/libc_calls.h"

#include "checker/races/accesses/recording.h"
#include "checker/races/threads/hooks.h"
#include "instrument/recorder.h"
#include "os/imports.h"

#include <sys/uio.h>

#define FIRST argument1
#define SECOND argument2
#define THIRD argument3
#define TEXT_SIZE(text) (strlen((const char *)(text)) + 1)
#define TEXT_UP_TO(text, most) smaller(strnlen((const char *)(text), most) + 1, most)
#define TRANSFERRED ((ssize_t)result > 0 ? result : 0)

#define LOADS(first, size) note(site, 0, first, size);
#define STORES(first, size) note(site, ACCESS_STORES, first, size);
#define COPIES(size) LOADS(SECOND, size) STORES(FIRST, size)
#define WITH_CHECKED(X, name, effects) X(name, effects) X(__##name##_chk, effects)
#define WITH_LARGE(X, name, effects) X(name, effects) X(name##64, effects)

/* clang-format off */
/* X(name, what it has done when it returns). */
#define MEMORY_CALLS(X)                                                                            \
    WITH_CHECKED(X, memcpy, COPIES(THIRD)) WITH_CHECKED(X, memmove, COPIES(THIRD))                 \
    WITH_CHECKED(X, mempcpy, COPIES(THIRD))                                                        \
    WITH_CHECKED(X, memset, STORES(FIRST, THIRD))                                                  \
    WITH_CHECKED(X, explicit_bzero, STORES(FIRST, SECOND))                                         \
    X(bzero, STORES(FIRST, SECOND)) X(bcopy, LOADS(FIRST, THIRD) STORES(SECOND, THIRD))            \
    X(memcmp, compared(site, FIRST, SECOND, THIRD, false);)                                        \
    X(bcmp, compared(site, FIRST, SECOND, THIRD, false);)                                          \
    X(memchr, LOADS(FIRST, result ? result - FIRST + 1 : THIRD))                                   \
    X(qsort, STORES(FIRST, SECOND > 1 ? SECOND * THIRD : 0))

#define TEXT_CALLS(X)                                                                              \
    X(strlen, LOADS(FIRST, result + 1)) X(strnlen, LOADS(FIRST, smaller(result + 1, SECOND)))      \
    X(strcmp, compared(site, FIRST, SECOND, SIZE_MAX, true);)                                      \
    X(strncmp, compared(site, FIRST, SECOND, THIRD, true);)                                        \
    X(strdup, LOADS(FIRST, TEXT_SIZE(FIRST)))                                                      \
    WITH_CHECKED(X, strcpy, COPIES(TEXT_SIZE(SECOND)))                                             \
    WITH_CHECKED(X, stpcpy, COPIES(TEXT_SIZE(SECOND)))                                             \
    WITH_CHECKED(X, strncpy, LOADS(SECOND, TEXT_UP_TO(SECOND, THIRD)) STORES(FIRST, THIRD))        \
    WITH_CHECKED(X, strcat, LOADS(SECOND, TEXT_SIZE(SECOND))                                       \
                 STORES(FIRST + TEXT_SIZE(FIRST) - TEXT_SIZE(SECOND), TEXT_SIZE(SECOND)))          \
    X(puts, LOADS(FIRST, TEXT_SIZE(FIRST))) X(fputs, LOADS(FIRST, TEXT_SIZE(FIRST)))               \
    WITH_CHECKED(X, fgets, STORES(FIRST, result ? TEXT_SIZE(FIRST) : 0))

#define FILE_CALLS(X)                                                                              \
    WITH_CHECKED(X, read, STORES(SECOND, TRANSFERRED))                                             \
    WITH_CHECKED(X, recv, STORES(SECOND, smaller(TRANSFERRED, THIRD)))                             \
    WITH_CHECKED(X, recvfrom, STORES(SECOND, smaller(TRANSFERRED, THIRD)))                         \
    WITH_LARGE(X, pread, STORES(SECOND, TRANSFERRED))                                              \
    WITH_LARGE(X, pwrite, LOADS(SECOND, TRANSFERRED))                                              \
    X(write, LOADS(SECOND, TRANSFERRED)) X(send, LOADS(SECOND, TRANSFERRED))                       \
    X(sendto, LOADS(SECOND, TRANSFERRED))                                                          \
    X(getrandom, STORES(FIRST, TRANSFERRED))                                                       \
    X(readv, scattered(site, ACCESS_STORES, SECOND, TRANSFERRED);)                                 \
    X(writev, scattered(site, 0, SECOND, TRANSFERRED);)                                            \
    X(fread, STORES(FIRST, SECOND * result)) X(__fread_chk, STORES(FIRST, THIRD * result))         \
    X(fwrite, LOADS(FIRST, SECOND * result))
/* clang-format on */

/* Calls that end the program, perhaps because it has read a result too early. */
#define LAST_CALLS(X) X(abort, ) X(__assert_fail, )

#define CALLS(X) MEMORY_CALLS(X) TEXT_CALLS(X) FILE_CALLS(X)

static void note(word site, unsigned traits, word first, word size) {
    if (size <= WIDEST_ACCESS && !(size && feed_watches(feed, first)))
        return;
    recording_catch_up();
    recorder_note(feed, own_recorder, access_key(site, traits | ACCESS_IN_CALL), first,
                  first + size);
}

/* Only up to the first difference: what follows need not exist. */
static void compared(word site, word left, word right, size_t most, bool is_text) {
    const char *a = (const char *)left;
    const char *b = (const char *)right;
    size_t same = 0;
    while (same < most && a[same] == b[same] && (a[same] || !is_text))
        same++;
    LOADS(left, smaller(same + 1, most))
    LOADS(right, smaller(same + 1, most))
}

static void scattered(word site, unsigned traits, word vectors, size_t size) {
    for (const struct iovec *each = (const void *)vectors; size > 0; each++) {
        note(site, traits, (word)each->iov_base, smaller(each->iov_len, size));
        size -= smaller(each->iov_len, size);
    }
}

enum { CALLS(HOOK_ID) LAST_CALLS(HOOK_ID) HOOK_COUNT };

static struct redirection hooks[HOOK_COUNT];

#define HOOK(name, effects)                                                                        \
    static word hook_##name(PARAMETERS(7)) {                                                       \
        word result = ORIGINAL(name, 7);                                                           \
        word site = (word)__builtin_return_address(0);                                             \
        if (own_recorder && !own_recorder->pauses && !is_in_runtime(site)) {                       \
            effects                                                                                \
        }                                                                                          \
        return result;                                                                             \
    }
CALLS(HOOK)

#define LAST_HOOK(name, effects)                                                                   \
    static word hook_##name(PARAMETERS(4)) {                                                       \
        races_abandon();                                                                           \
        return ORIGINAL(name, 4);                                                                  \
    }
LAST_CALLS(LAST_HOOK)

static struct redirection hooks[HOOK_COUNT] = {CALLS(HOOK_ENTRY) LAST_CALLS(HOOK_ENTRY)};

void follow_libc_calls(const void *caller) {
    hooks_install(hooks, HOOK_COUNT, caller);
}
