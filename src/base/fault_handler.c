#include "base/fault_handler.h"

#include "base/compiler.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>

/* The program may install its handler over ours, and later chain to ours or put it back. With a
 * different function of ours in front of each of theirs, each still leads where it did. */
#define LAYERS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7)
enum { LAYER_COUNT = 8 };

static fault_observer *observe;
static struct sigaction displaced[LAYER_COUNT];
static int layers_used;

static void pass_on(const struct sigaction *next, int number, siginfo_t *info, void *context) {
    bool was_sent = info->si_code <= 0;
    if (next->sa_handler == SIG_IGN && was_sent)
        return;
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
        /* On return a fault strikes again, and the core dump shows where. */
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        if (was_sent)
            raise(number);
    } else if (next->sa_flags & SA_SIGINFO) {
        next->sa_sigaction(number, info, context);
    } else {
        next->sa_handler(number);
    }
}

#define HANDLER(layer)                                                                             \
    static void handle_##layer(int number, siginfo_t *info, void *context) {                       \
        int saved_errno = errno;                                                                   \
        if (info->si_code > 0)                                                                     \
            observe(info->si_addr, context);                                                       \
        errno = saved_errno;                                                                       \
        pass_on(&displaced[layer], number, info, context);                                         \
    }
LAYERS(HANDLER)

#define HANDLER_ENTRY(layer) handle_##layer,
static void (*const handlers[LAYER_COUNT])(int, siginfo_t *, void *) = {LAYERS(HANDLER_ENTRY)};

static int layer_for(const struct sigaction *current) {
    for (int layer = 0; layer < layers_used; layer++)
        if (current->sa_sigaction == handlers[layer] ||
            (current->sa_handler == displaced[layer].sa_handler &&
             current->sa_flags == displaced[layer].sa_flags))
            return layer;
    if (layers_used == LAYER_COUNT)
        return -1;
    displaced[layers_used] = *current;
    return layers_used++;
}

void fault_handler_install(fault_observer *observer) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    observe = observer;
    struct sigaction current;
    int layer = sigaction(SIGSEGV, NULL, &current) == 0 ? layer_for(&current) : -1;
    if (layer >= 0 &&
        !(current.sa_sigaction == handlers[layer] && (current.sa_flags & SA_SIGINFO))) {
        /* Their mask and flags, so that the kernel treats the signal as it would have. */
        struct sigaction ours = displaced[layer];
        ours.sa_sigaction = handlers[layer];
        ours.sa_flags |= SA_SIGINFO;
        sigaction(SIGSEGV, &ours, NULL);
    }
    pthread_mutex_unlock(&mutex);
}
