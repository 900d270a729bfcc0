#include "report/rules.h"

#define RULE_SPEC(name, id, severity, section, hint) {id, SEVERITY_##severity, section, hint},
const struct rule_spec rule_specs[] = {RULES(RULE_SPEC)};
