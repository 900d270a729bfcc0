/* Makes a finding of a raw finding: names its places, and takes its fingerprint. */
#pragma once

#include "report/raw_finding.h"

enum { MAX_SITES = MAX_LOCATIONS + 1 };

/* A finding with the storage that it points into. It holds until the next is described. */
struct description {
    struct finding finding;
    struct site sites[MAX_SITES];
    struct frame stacks[MAX_SITES][MAX_STACK];
    char labels[MAX_SITES][320];
    const char *plugins[MAX_SITES]; /* the site's module, if it is one */
    char message[1024];
};

/* The one description, and with it the right to use libdw, which is not thread-safe. */
struct description *description_borrow(void);
void description_return(void);

/* Whether this thread has the description, and so must not report a finding. */
bool description_is_borrowed(void);

/* Fills in the sites alone. */
void describe_locations(const struct related_location *locations, size_t count,
                        struct description *description);

/* Fills in one site, after symbols_begin. */
void describe_call(struct callsite call, int rank, struct description *description);

/* Before --severity has its say, and after. */
enum severity raw_finding_ruled_severity(const struct raw_finding *raw);
enum severity raw_finding_severity(const struct raw_finding *raw);

/* Whether its second site is set against its first. */
bool raw_finding_is_pair(const struct raw_finding *raw);

/* Fills in all but the message's text, after symbols_begin. */
void describe_raw_finding(const struct raw_finding *raw, int rank, struct description *description);

/* Makes it the finding of all callers that are not told apart. */
void description_forget_callers(struct description *description);
