/* Works out what can be said of a crash, with no lock and no allocation. One thread at a time. */
#pragma once

#include "os/fault_handler.h"
#include "report/crash.h"
#include "report/recent_calls.h"
#include "state/window.h"

/* In the signal's handler. */
void crash_analysis_begin(const struct fault *fault, int rank);

/* The four steps read memory that may be corrupt. What one found before it faults is kept. */
void crash_analysis_unwind(void);
void crash_analysis_examine_stack(void);
void crash_analysis_examine_window(struct window *window);
void crash_analysis_examine_recent_calls(const struct recent_calls *recent_calls);

const struct crash *crash_analysis_conclude(enum prior_record rules);
