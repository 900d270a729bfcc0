#include "report/suppressions.h"

#include "os/stderr.h"
#include "report/rules.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool matches(const char *glob, const char *text) {
    return !glob || (text ? fnmatch(glob, text, 0) == 0 : strcmp(glob, "*") == 0);
}

/* Matches from any folder on, so that the checkout may be anywhere. */
static bool matches_path(const char *glob, const char *path) {
    for (const char *rest = path; glob && rest && (rest = strchr(rest, '/'));)
        if (matches(glob, ++rest))
            return true;
    return matches(glob, path);
}

/* The source may be missing where the job runs, and then the file or function has to do. */
static bool matches_site(const struct suppression *entry, const struct site *site) {
    return matches(entry->globs[BY_FUNCTION], site->place.function) &&
           matches_path(entry->globs[BY_FILE], site->place.file) &&
           matches_path(entry->globs[BY_LIBRARY], site->place.module) &&
           (matches(entry->globs[BY_SOURCE], site->source) ||
            (!site->source && (entry->globs[BY_FILE] || entry->globs[BY_FUNCTION])));
}

/* Of two threads' or two ranks' calls, either may come first. */
static bool matches_place(const struct suppression *entry, const struct finding *finding) {
    const struct site *sites = finding->sites;
    if (finding->site_count == 0)
        return matches_site(entry, &(struct site){0});
    bool has_pair = finding->site_count > 1 && strcmp(sites[1].role, "window") != 0 &&
                    (sites[1].thread != sites[0].thread || sites[1].rank != sites[0].rank);
    return matches_site(entry, &sites[0]) || (has_pair && matches_site(entry, &sites[1]));
}

const struct suppression *suppressions_match(struct suppressions *suppressions,
                                             const struct finding *finding, const char *window) {
    const struct suppression *first = NULL;
    if (strcmp(finding->rule, rule_specs[RULE_DEADLOCK].id) == 0)
        return NULL;
    for (size_t i = 0; i < suppressions->count; i++) {
        struct suppression *entry = &suppressions->entries[i];
        if (fnmatch(entry->rule, finding->rule, FNM_CASEFOLD) != 0 ||
            !matches(entry->globs[BY_WINDOW], window) || !matches_place(entry, finding))
            continue;
        entry->is_used = true;
        first = first ? first : entry;
    }
    return first;
}

void suppressions_tell_unused(const struct suppressions *suppressions) {
    char lines[512] = "";
    size_t length = 0;
    size_t unused = 0;
    size_t shown = 0;
    for (size_t i = 0; i < suppressions->count; i++) {
        unused += !suppressions->entries[i].is_used;
        if (suppressions->entries[i].is_used || length + sizeof ", 4294967295" > sizeof lines)
            continue;
        length += (size_t)snprintf(lines + length, sizeof lines - length, "%s%u",
                                   shown++ ? ", " : "", suppressions->entries[i].line);
    }
    if (unused > 0)
        say("%zu unused suppression%s in %s, on line%s %s%s", unused, unused > 1 ? "s" : "",
            suppressions->path, unused > 1 ? "s" : "", lines,
            shown < unused ? ", and more that report --format json lists" : "");
}
