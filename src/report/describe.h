/* Makes a finding of an alarm. Not thread-safe. */
#pragma once

#include "report/alarm.h"

enum { MAX_SITES = MAX_MENTIONS + 2 };

/* A finding with the storage that it points into. It holds until the next one is described. */
struct description {
    struct finding finding;
    struct site sites[MAX_SITES];
    struct frame stack[MAX_STACK];
    char labels[MAX_SITES][320];
    char sources[MAX_SITES][200];
    char message[1024];
};

/* Fills in all but the message's text. */
void describe_alarm(const struct alarm *alarm, int rank, struct description *description);
