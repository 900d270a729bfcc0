/* The severities that --severity gives to rules. */
#pragma once

#include "common/options.h"
#include "report/rules.h"
#include "util/compiler.h"

/* All zeros changes nothing. */
struct severities {
    bool is_chosen[RULE_COUNT];
    enum severity of[RULE_COUNT];
};

/* This process's. */
INTERNAL struct severities chosen_severities;

/* `list` is RULE=LEVEL,... or NULL. A rule may be a glob, and a later entry overrides an earlier.
 */
bool severities_read(struct severities *severities, const char *list, struct option_error *error);

static inline enum severity severity_chosen_for(enum rule rule, enum severity otherwise) {
    return chosen_severities.is_chosen[rule] ? chosen_severities.of[rule] : otherwise;
}
