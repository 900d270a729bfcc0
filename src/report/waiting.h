/* Tells what ranks are waiting for. This is information: no finding, and no cause of a failure. */
#pragma once

#include "report/history.h"
#include "report/raw_finding.h"

/* Keeps this process's waits beside its journal, in place of the last, in case it is killed. */
void waiting_record(const struct related_location *locations, size_t count);
void waiting_withdraw(void);

/* Writes this rank's part of the time line of a job that is being ended. */
void waiting_record_epochs(window_namer *name_of);

void waiting_print(const char *headline, const struct related_location *locations, size_t count);
