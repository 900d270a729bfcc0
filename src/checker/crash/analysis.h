/* Works out what can be said of a crash, with no lock and no allocation. One thread at a time. */
#pragma once

#include "os/fault_handler.h"
#include "report/crash.h"

/* On the main thread, before any crash. */
void crash_analysis_prepare(const char *library_name);

/* In the signal's handler, on our own stack. */
void crash_analysis_examine(const struct fault *fault, int rank);
const struct crash *crash_analysis_conclude(enum prior_record rules);
