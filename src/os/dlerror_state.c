/* No call can set a message again, so glibc's pointer to the thread's result is exchanged. */
#include "os/dlerror_state.h"

#include "os/modules.h"
#include "os/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

static pthread_key_t result_key = PTHREAD_KEYS_MAX;

/* glibc's key is the one that a new thread's first error sets. dlinfo fails without the loader's
 * lock, which the waiting thread may hold. */
static void *find_key(void *unused) {
    void *volatile block = malloc(1); /* The allocator may set a key of its own. */
    free(block);
    bool was_set[PTHREAD_KEYS_MAX];
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++)
        was_set[key] = pthread_getspecific(key) != NULL;
    dlinfo(was_set, -1, &unused);
    for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; key++)
        if (!was_set[key] && pthread_getspecific(key))
            result_key = key;
    return unused;
}

static void find_key_on_thread(void) {
    struct own_thread thread;
    if (start_own_thread(&thread, find_key))
        join_own_thread(&thread);
}

/* Before glibc 2.34 the pointer is thread-specific data. */
static void *exchange_under_key(void *result) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_key_on_thread);
    void *before = pthread_getspecific(result_key);
    pthread_setspecific(result_key, result);
    return before;
}

static void *exchange(void *result) {
    void **variable = process_symbol("__libc_dlerror_result");
    if (!variable)
        return exchange_under_key(result);
    void *before = *variable;
    *variable = result;
    return before;
}

struct dlerror_state dlerror_set_aside(void) {
    int error_number = errno;
    return (struct dlerror_state){exchange(NULL), error_number};
}

void dlerror_restore(struct dlerror_state saved) {
    dlerror();
    dlerror(); /* The second call frees the message, and since glibc 2.34 the result. */
    free(exchange(saved.result));
    errno = saved.error_number;
}
