/* Shows observers each signal that may end the process, before its own handler gets it. */
#pragma once

#include "util/compiler.h"

#include <signal.h>
#include <stdbool.h>

struct fault {
    int signal;
    const siginfo_t *info;
    void *context; /* the signal's ucontext_t; NULL if unknown, and it then counts as sent */
    bool is_fatal; /* no handler of the program's is left to have it */
};

typedef void fault_observer(const struct fault *fault);

/* In the order in which the observers are called. */
enum fault_interest { FOR_SAFE_READS, FOR_TRAPS, FOR_CRASHES, FAULT_INTERESTS };

/* While this is set, no handler is installed. */
INTERNAL bool fault_handlers_are_forbidden;

/* Puts the observer in front of the current handlers, unless it is there already. Only that for
 * crashes gets signals other than SIGSEGV and SIGBUS. */
void fault_handler_install(enum fault_interest interest, fault_observer *observer);

/* Called, if set, when a handler of the program's has returned and is still installed. */
INTERNAL void (*_Atomic fault_on_survival)(void);

/* "SIGSEGV". */
const char *fault_signal_name(int signal);

/* False if the program has a handler of its own, in front of ours or behind it. */
bool fault_is_fatal(int number);
