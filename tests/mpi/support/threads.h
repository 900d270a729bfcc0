/* Threads whose order a test can fix. */
#pragma once

#include "support/scenario.h"

#include <stdatomic.h>

/* Runs body(0) to body(count - 1), each on a new thread, and waits for them. */
void run_threads(int count, void (*body)(int thread));
/* A barrier between the threads of run_threads. */
void meet(void);
/* Waits long enough for a thread that is about to make a call to be inside it. */
void linger(void);
