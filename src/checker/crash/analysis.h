/* Works out what can be said of a crash, with no lock and no allocation. One thread at a time. */
#pragma once

#include "os/fault_handler.h"
#include "report/crash.h"
#include "report/recent_calls.h"
#include "state/window.h"

/* In the signal's handler. */
void autopsy_begin(const struct fault *fault, int rank);

/* These read memory that may be corrupt. What they found before a fault of their own stands. */
void autopsy_unwind(void);
void autopsy_examine_stack(void);
void autopsy_examine_window(struct window *window);
void autopsy_examine_trail(const struct trail *trail);

const struct crash *autopsy_conclude(enum prior_record rules);

/* The unwinder sets itself up when it is first used. */
void autopsy_prepare(void);
