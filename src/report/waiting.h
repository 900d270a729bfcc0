/* What ranks are waiting for, as information: no finding, and no part of any verdict. */
#pragma once

#include "report/raw_finding.h"

/* Keeps this process's state beside its journal, in place of the last, in case it is killed. */
void waiting_record(const struct related_location *locations, size_t count);

void waiting_withdraw(void);

void waiting_print(const char *headline, const struct related_location *locations, size_t count);
