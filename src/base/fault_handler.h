/* A look at each SIGSEGV before it goes to the handler that would have had it. */
#pragma once

/* `context` is the signal's ucontext_t. */
typedef void fault_observer(const void *address, void *context);

/* Puts the observer in front of the current handler, unless it is there already. */
void fault_handler_install(fault_observer *observer);
