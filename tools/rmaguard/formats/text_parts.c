#include "formats/text_parts.h"

#include "formats/text.h"
#include "report/rules.h"
#include "report/text.h"

#include <inttypes.h>

static void close_text(FILE *out) {
    if (fclose(out) != 0)
        out_of_memory();
}

char *summary_text(const struct results *results) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = checked(open_memstream(&text, &length));
    print_summary(out, results, true);
    close_text(out);
    const char *start = text + strlen("rmaguard: ");
    char *line = checked(strndup(start, strcspn(start, "\n")));
    free(text);
    return line;
}

char *entry_text(const struct entry *entry) {
    char *ranks = rank_set_describe(&entry->ranks);
    char *repeats = formatted("%" PRIu64 " times on %s", entry->count, ranks);
    char *text = NULL;
    size_t length = 0;
    FILE *out = checked(open_memstream(&text, &length));
    text_print_finding(out, &entry->finding, entry->count > 1 ? repeats : NULL, false);
    close_text(out);
    free(repeats);
    free(ranks);
    return text;
}

char *site_text(const struct site *site) {
    char *text = formatted("%s on rank %d", site->label, site->rank);
    if (site->thread)
        append(&text, ", thread %ld", site->thread);
    return text;
}

const struct rule_spec *rule_named(const char *id) {
    for (size_t i = 0; i < RULE_COUNT; i++)
        if (strcmp(rule_specs[i].id, id) == 0)
            return &rule_specs[i];
    return NULL;
}
