#include "report/severities.h"

#include "util/spelling.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\n"

struct severities chosen_severities;

/* Copies the text up to one of `stops`, without blanks around it, and returns where it ends. */
static const char *read_word(const char *text, const char *stops, char word[LONGEST_NAME + 1]) {
    text += strspn(text, BLANKS);
    const char *end = text + strcspn(text, stops);
    int length = (int)(end - text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    snprintf(word, LONGEST_NAME + 1, "%.*s", length, text);
    return end;
}

static const char *nearest_rule(const char *name) {
    const char *nearest = rule_specs[0].id;
    for (int rule = 1; rule < RULE_COUNT; rule++)
        if (edit_distance(name, rule_specs[rule].id) < edit_distance(name, nearest))
            nearest = rule_specs[rule].id;
    return nearest;
}

#define REFUSE(format, ...)                                                                        \
    (snprintf(error->text, sizeof error->text,                                                     \
              "bad value for --severity (RMAGUARD_SEVERITY): " format, __VA_ARGS__),               \
     false)

static bool choose(struct severities *severities, const char *glob, const char *level,
                   struct option_error *error) {
    enum severity severity = SEVERITY_NOTE;
    while (severity < SEVERITIES && strcasecmp(level, severity_names[severity]) != 0)
        severity++;
    if (severity == SEVERITIES)
        return REFUSE("write '%s=error', '%s=warning' or '%s=note'", glob, glob, glob);
    bool names_a_rule = false;
    for (int rule = 0; rule < RULE_COUNT; rule++) {
        if (fnmatch(glob, rule_specs[rule].id, FNM_CASEFOLD) != 0)
            continue;
        names_a_rule |= rule != RULE_DEADLOCK || severity == SEVERITY_ERROR;
        severities->is_chosen[rule] = rule != RULE_DEADLOCK;
        severities->of[rule] = severity;
    }
    if (!names_a_rule && fnmatch(glob, rule_specs[RULE_DEADLOCK].id, FNM_CASEFOLD) == 0)
        return REFUSE("'%s' is always an error, since the job cannot go on", glob);
    return names_a_rule || REFUSE("'%s' is no rule; did you mean %s?", glob, nearest_rule(glob));
}

bool severities_read(struct severities *severities, const char *list, struct option_error *error) {
    *severities = (struct severities){0};
    for (const char *rest = list; rest && *(rest += strspn(rest, "," BLANKS));) {
        char glob[LONGEST_NAME + 1];
        char level[LONGEST_NAME + 1];
        rest = read_word(rest, "=,", glob);
        rest = read_word(rest + (*rest == '='), ",", level);
        if (!choose(severities, glob, level, error))
            return false;
    }
    return true;
}
