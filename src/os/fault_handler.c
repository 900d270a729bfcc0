#include "os/fault_handler.h"

#include "os/modules.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* The program may install its handler over ours, and later chain to ours or put it back. With a
 * different function of ours in front of each of theirs, each still leads where it did. */
#define LAYERS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8)
enum { LAYER_OF_DEFAULT = 0, LAYER_COUNT = 9 };

struct layer {
    struct sigaction displaced;
    bool is_fatal;
};

static struct handled_signal {
    const char *name;
    int number;
    int layers_used;
    struct layer layers[LAYER_COUNT];
} signals[] = {
#define ENTRY(signal)                                                                              \
    { .name = #signal, signal, 1, .layers[0].is_fatal = true }
    ENTRY(SIGSEGV), ENTRY(SIGBUS), ENTRY(SIGABRT), ENTRY(SIGFPE), ENTRY(SIGILL),
#undef ENTRY
};

static _Atomic(fault_observer *) observers[FAULT_INTERESTS];
void (*_Atomic fault_on_survival)(void);
bool fault_handlers_are_forbidden;

static struct handled_signal *entry_of(int number) {
    struct handled_signal *signal = signals;
    while (signal + 1 < signals + COUNT_OF(signals) && signal->number != number)
        signal++;
    return signal;
}

const char *fault_signal_name(int signal) {
    return entry_of(signal)->name;
}

static void handle(int layer, int number, siginfo_t *info, void *context);

#define HANDLER(layer)                                                                             \
    static void handle_##layer(int number, siginfo_t *info, void *context) {                       \
        handle(layer, number, info, context);                                                      \
    }
LAYERS(HANDLER)

#define HANDLER_ENTRY(layer) handle_##layer,
static void (*const handlers[LAYER_COUNT])(int, siginfo_t *, void *) = {LAYERS(HANDLER_ENTRY)};

/* Our handler takes the displaced one's mask and flags, so that the kernel treats the signal as it
 * would have. But a fault of our own must not use up a handler that is meant to run once. */
static void install_layer(const struct handled_signal *signal, int layer) {
    struct sigaction ours = signal->layers[layer].displaced;
    ours.sa_sigaction = handlers[layer];
    ours.sa_flags = (int)((unsigned)ours.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    sigaction(signal->number, &ours, NULL);
}

/* A handler that gives up puts the default back, which only the signal's return would show. */
static void follow_up(const struct handled_signal *signal) {
    struct sigaction current;
    if (!observers[FOR_CRASHES] || sigaction(signal->number, NULL, &current) != 0)
        return;
    if (current.sa_handler == SIG_DFL)
        install_layer(signal, LAYER_OF_DEFAULT);
    else if (fault_on_survival)
        fault_on_survival();
}

static void observe(const struct fault *fault) {
    bool is_access = fault->signal == SIGSEGV || fault->signal == SIGBUS;
    for (int interest = is_access ? 0 : FOR_CRASHES; interest < FAULT_INTERESTS; interest++)
        if (observers[interest])
            observers[interest](fault);
}

static void handle(int layer, int number, siginfo_t *info, void *context) {
    const struct handled_signal *signal = entry_of(number);
    const struct sigaction *next = &signal->layers[layer].displaced;
    int saved_errno = errno;
    struct sigaction current;
    sigaction(number, NULL, &current);
    /* What signal() has returned is put back, or called, with no more than the number. */
    bool has_details = current.sa_flags & SA_SIGINFO;
    const siginfo_t unknown = {.si_code = SI_USER, .si_pid = getpid()};
    const struct fault fault = {number, has_details ? info : &unknown, has_details ? context : NULL,
                                signal->layers[layer].is_fatal};
    bool was_sent = fault.info->si_code <= 0;
    if (next->sa_handler != SIG_IGN || !was_sent)
        observe(&fault);
    errno = saved_errno;
    if (next->sa_handler == SIG_DFL || next->sa_handler == SIG_IGN) {
        /* On return a fault strikes again, and the core dump shows where. */
        sigaction(number, next, NULL);
        if (was_sent && next->sa_handler == SIG_DFL)
            raise(number);
        return;
    }
    if ((unsigned)next->sa_flags & SA_RESETHAND && current.sa_sigaction == handlers[layer])
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (next->sa_flags & SA_SIGINFO)
        next->sa_sigaction(number, info, context);
    else
        next->sa_handler(number);
    saved_errno = errno;
    if (!fault.is_fatal)
        follow_up(signal);
    errno = saved_errno;
}

static int layer_for(struct handled_signal *signal, const struct sigaction *current) {
    if (current->sa_handler == SIG_DFL)
        return LAYER_OF_DEFAULT;
    for (int layer = 0; layer < signal->layers_used; layer++) {
        const struct sigaction *displaced = &signal->layers[layer].displaced;
        if (current->sa_sigaction == handlers[layer] ||
            (current->sa_handler == displaced->sa_handler &&
             current->sa_flags == displaced->sa_flags))
            return layer;
    }
    if (signal->layers_used == LAYER_COUNT)
        return -1;
    const char *owner = module_path((const void *)current->sa_handler);
    signal->layers[signal->layers_used] = (struct layer){
        *current, current->sa_handler == SIG_IGN || (owner && is_part_of_mpi(owner))};
    return signal->layers_used++;
}

void fault_handler_install(enum fault_interest interest, fault_observer *observer) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    if (fault_handlers_are_forbidden)
        return;
    pthread_mutex_lock(&mutex);
    observers[interest] = observer;
    for (size_t i = 0; i < (interest == FOR_CRASHES ? COUNT_OF(signals) : 2); i++) {
        struct sigaction current;
        int layer = sigaction(signals[i].number, NULL, &current) == 0
                        ? layer_for(&signals[i], &current)
                        : -1;
        if (layer >= 0 &&
            !(current.sa_sigaction == handlers[layer] && current.sa_flags & SA_SIGINFO))
            install_layer(&signals[i], layer);
    }
    pthread_mutex_unlock(&mutex);
}

bool fault_is_fatal(int number) {
    const struct handled_signal *signal = entry_of(number);
    struct sigaction current;
    sigaction(number, NULL, &current);
    for (int layer = 0; layer < LAYER_COUNT; layer++)
        if (current.sa_sigaction == handlers[layer])
            return signal->layers[layer].is_fatal;
    const char *owner = module_path((const void *)current.sa_handler);
    return current.sa_handler == SIG_DFL || (owner && is_part_of_mpi(owner));
}
