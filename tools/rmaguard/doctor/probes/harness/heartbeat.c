#include "harness/heartbeat.h"

#include "harness/probe.h"
#include "harness/segments.h"
#include "os/modules.h"
#include "records.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { HEARTBEAT_US = 100000, FRAMES = 16, PEERS_CLEANUP_MS = 150 };

static const struct {
    int number;
    const char *name;
} fatal_signals[] = {{SIGSEGV, "SIGSEGV"},
                     {SIGBUS, "SIGBUS"},
                     {SIGILL, "SIGILL"},
                     {SIGFPE, "SIGFPE"},
                     {SIGABRT, "SIGABRT"}};

/* The place that was reached since the last heartbeat, or NULL. A plain store sets it: a fence here
 * would hide the very reordering that some probes look for. */
static _Atomic(const char *) latest_place;
static FAST_THREAD_LOCAL const char *current_call;

void arrive(const char *place) {
    store_relaxed(latest_place, place);
}

static void *heartbeat(void *unused) {
    for (;;) {
        usleep(HEARTBEAT_US);
        const char *place = atomic_exchange(&latest_place, NULL);
        if (place)
            record(world.rank, RECORD_MOVED, "%s", place);
    }
    return unused;
}

void report_progress(void) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, heartbeat, NULL) == 0)
        return;
    record(world.rank, RECORD_UNUSABLE, "a rank cannot start a thread");
    _exit(0);
}

/* If we exited, the launcher might drop our last output. */
_Noreturn static void await_the_end(void) {
    remove_segments();
    for (;;)
        pause();
}

void enter(const char *call) {
    current_call = call;
}

void leave(int error) {
    if (error == MPI_SUCCESS) {
        current_call = NULL;
        return;
    }
    char text[MPI_MAX_ERROR_STRING] = "";
    int length = 0;
    MPI_Error_string(error, text, &length);
    record(world.rank, RECORD_ERROR, "%s failed on rank %d: %s", current_call, world.rank, text);
    await_the_end();
}

void fail(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_list(world.rank, RECORD_WRONG, format, arguments);
    va_end(arguments);
    await_the_end();
}

void pass(const char *format, ...) {
    CALL(Barrier, MPI_COMM_WORLD); /* which a rank that has failed never enters */
    va_list arguments;
    va_start(arguments, format);
    /* By each rank, so that it comes before anything that a rank says about the next probe. */
    record_list(world.rank, RECORD_PASSED, format, arguments);
    va_end(arguments);
}

void skip(const char *reason) {
    record(world.rank, RECORD_SKIPPED, "%s", reason);
}

/* The innermost code that is neither ours, nor libc's, nor the kernel's return from a signal. */
static void name_faulting_module(char *text, size_t size) {
    void *frames[FRAMES];
    int count = backtrace(frames, FRAMES);
    for (int i = 0; i < count; i++) {
        Dl_info code;
        if (!dladdr(frames[i], &code) || code.dli_fname == base_name(code.dli_fname) ||
            is_c_library(code.dli_fname) || same_module(frames[i], &world))
            continue;
        snprintf(text, size, ", at %s+%#tx", base_name(code.dli_fname),
                 (char *)frames[i] - (char *)code.dli_fbase);
        return;
    }
}

/* Not all of this is safe in a handler. If it crashes or blocks, that is reported instead. */
static void on_crash(int number) {
    size_t which = 0;
    while (fatal_signals[which].number != number)
        which++;
    char culprit[256] = "";
    if (current_call)
        name_faulting_module(culprit, sizeof culprit);
    record(world.rank, RECORD_CRASH, "%s %s%s%s", fatal_signals[which].name,
           current_call ? "in " : "outside any MPI call", current_call ? current_call : "",
           culprit);
    await_the_end();
}

static void on_termination(int number) {
    remove_segments();
    /* Once one rank has died, a launcher kills the others before they have done the same. */
    poll(NULL, 0, PEERS_CLEANUP_MS);
    signal(number, SIG_DFL);
    raise(number);
}

void handle_signals(void) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_termination}, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_termination}, NULL);
    void *frame = NULL;
    backtrace(&frame, 1); /* loads the unwinder while that is still safe */
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++)
        sigaction(fatal_signals[i].number, &(struct sigaction){.sa_handler = on_crash}, NULL);
}
