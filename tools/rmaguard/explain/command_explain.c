/* `rmaguard explain`: prints the text of a rule, or lists all rules. */
#include "commands.h"
#include "os/stderr.h"
#include "report/rules.h"
#include "util/spelling.h"

#include <string.h>
#include <strings.h>

enum { PAGE_WIDTH = 80 };

/* Each text says what breaks the rule, and after its first empty line gives the examples. */
static const struct {
    const char *id, *text;
} explanations[] = {
#include "explain/explanations.inc"
};

static const char setting[] =
    "two ranks run each example; peer is the other one, and peer_group holds just that. On each, "
    "win is a window of 8 ints with a unit of sizeof(int), and a and b are arrays of 8 ints.";

static void print_paragraph(const char *lead, const char *text) {
    size_t column = (size_t)printf("\n%s", lead) - 1;
    while (*text) {
        size_t length = strcspn(text, " ");
        bool fits = column + 1 + length <= PAGE_WIDTH;
        printf("%c%.*s", fits ? ' ' : '\n', (int)length, text);
        column = fits ? column + 1 + length : length;
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

static const char *explanation_of(const struct rule_spec *rule) {
    for (size_t i = 0; i < COUNT_OF(explanations); i++)
        if (strcmp(explanations[i].id, rule->id) == 0)
            return explanations[i].text;
    return "";
}

static void print_rule(const struct rule_spec *rule) {
    printf("%s: %s (MPI 5.0, %s %s)\n", rule->id, severity_names[rule->severity],
           strchr(rule->section, ',') ? "sections" : "section", rule->section);
    const char *text = explanation_of(rule);
    const char *examples = strstr(text, "\n\n");
    if (examples)
        printf("\n%.*s\n", (int)(examples - text), text);
    print_paragraph("What to do:", rule->hint);
    if (examples) {
        fputs(examples + 1, stdout);
        print_paragraph("Setting:", setting);
    }
}

static void list_rules(void) {
    printf("%-26s %-9s %s\n", "RULE", "SEVERITY", "MPI 5.0");
    for (const struct rule_spec *rule = rule_specs; rule < rule_specs + RULE_COUNT; rule++)
        printf("%-26s %-9s %s\n", rule->id, severity_names[rule->severity], rule->section);
}

/* A part of an id, such as "bounds", is nearer to that id than to any that is merely as short. */
static size_t distance_to(const char *typed, const char *id) {
    return edit_distance(typed, id) + (strcasestr(id, typed) ? 0 : LONGEST_NAME);
}

static const struct rule_spec *nearest_rule(const char *typed) {
    const struct rule_spec *nearest = rule_specs;
    for (const struct rule_spec *rule = rule_specs; rule < rule_specs + RULE_COUNT; rule++)
        if (distance_to(typed, rule->id) < distance_to(typed, nearest->id))
            nearest = rule;
    return nearest;
}

int command_explain(const char *id) {
    if (!id) {
        list_rules();
        return 0;
    }
    const struct rule_spec *rule = nearest_rule(id);
    if (strcasecmp(rule->id, id) != 0) {
        say("unknown rule '%.200s'; did you mean %s? `rmaguard explain` lists them all", id,
            rule->id);
        return STATUS_USAGE;
    }
    print_rule(rule);
    return 0;
}
