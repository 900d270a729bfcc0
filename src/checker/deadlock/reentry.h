/* The ways in which the program's code may run though each of its threads waits. What a thread is
 * doing inside a call cannot be seen without a signal, so these are read from the process. */
#pragma once

#include "checker/deadlock/snapshot.h"

/* Whether the library, while it waits, may hand its thread to other work of the program's. */
enum doubt doubt_from_hooks(void);

/* Whether a timer or a child process may run a handler of the program's, even in a thread that is
 * in a call. A child can signal its parent, and does when it ends. */
enum doubt doubt_from_handlers(void);

/* Whether the program handles any signal that can come from outside, and so wake a thread. */
bool has_signal_handler(void);

bool has_child_process(void);
