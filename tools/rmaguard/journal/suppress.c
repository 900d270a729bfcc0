#include "journal/suppress.h"

#include "os/stderr.h"
#include "report/frame_names.h"
#include "report/rules.h"

#include <sys/stat.h>

bool suppressions_load(struct suppressions *suppressions, const char *path) {
    struct option_error error;
    if (suppressions_read(suppressions, path, &error))
        return true;
    say("%s", error.text);
    return false;
}

bool suppressions_load_for_job(struct suppressions *suppressions, const char *path) {
    struct stat status;
    if (!path || stat(path, &status) != 0 ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return suppressions_load(suppressions, path);
    say("cannot use the suppressions in %s: every rank reads them, so name a file, not a pipe",
        path);
    return false;
}

/* A finding is suppressed only if it is accepted on each of its windows. */
static void suppress(struct entry *entry, struct suppressions *suppressions) {
    entry->finding.suppressed = true;
    for (size_t i = 0; i < json_array_size(entry->windows); i++) {
        const struct suppression *match = suppressions_match(
            suppressions, &entry->finding, json_string_value(json_array_get(entry->windows, i)));
        entry->finding.suppressed &= match != NULL;
        entry->suppressed_by = match ? match->text : NULL;
    }
    if (!entry->finding.suppressed)
        entry->suppressed_by = NULL;
}

void results_suppress(struct results *results, struct suppressions *suppressions) {
    if (!suppressions->path)
        return;
    results->suppressions = suppressions;
    for (struct entry *entry = results->entries; entry; entry = entry->hh.next)
        suppress(entry, suppressions);
}

/* The `>` that closes this `<`, or NULL. */
static const char *end_of_arguments(const char *text) {
    for (int depth = 0; *text; text++) {
        depth += (*text == '<') - (*text == '>');
        if (depth == 0)
            return text;
    }
    return NULL;
}

/* A glob for just that text. A byte that the journal could not keep stands for any. So do a
 * template's arguments: its instances share one finding, which names only one of them. */
static void append_condition(char **line, enum condition_kind condition, const char *text) {
    static const char replacement[] = "\xef\xbf\xbd";
    if (!text)
        return;
    bool is_quoted = !*text;
    for (const char *c = text; *c; c++)
        is_quoted |= *c <= ' ' || *c >= 0x7f || *c == '#' || *c == '"';
    append(line, " %s=%s", condition_names[condition], is_quoted ? "\"" : "");
    for (const char *start = text; *text; text++) {
        /* Python's <module> is no template. */
        bool opens_arguments =
            (condition == BY_FUNCTION || condition == BY_CALLER) && *text == '<' && text > start;
        if (strncmp(text, replacement, strlen(replacement)) == 0) {
            append(line, "*");
            text += strlen(replacement) - 1;
        } else if (opens_arguments && end_of_arguments(text)) {
            append(line, "<*>");
            text = end_of_arguments(text);
        } else if ((unsigned char)*text < ' ') {
            append(line, "?");
        } else {
            append(line, "%s%c", strchr("*?[\\\"", *text) ? "\\" : "", *text);
        }
    }
    append(line, "%s", is_quoted ? "\"" : "");
}

/* The part of a path that is the same in another checkout. */
static const char *lasting_part(const char *path, const char *root) {
    /* What comes before a .. is the build folder. */
    for (const char *up = strstr(path, "/../"); up; up = strstr(up + 1, "/../"))
        path = up + 1;
    size_t length = strlen(root);
    if (length > 1 && strncmp(path, root, length) == 0 && path[length] == '/')
        return path + length + 1;
    if (*path == '/')
        return strrchr(path, '/') + 1;
    while (strncmp(path, "./", 2) == 0 || strncmp(path, "../", 3) == 0)
        path = strchr(path, '/') + 1;
    return path;
}

static void append_callers(char **line, const struct site *site, const char *root) {
    for (size_t i = 1; i < site->depth; i++) {
        const struct frame *frame = &site->stack[i];
        const char *name = frame->file ? lasting_part(frame->file, root) : frame->module;
        name = frame->function ? frame->function : name;
        append_condition(line, BY_CALLER, name);
        append_condition(line, BY_CALLER_SOURCE, name ? frame->source : NULL);
    }
    append(line, " %s=%zu", condition_names[BY_CALLER_COUNT], site->depth - (site->depth > 0));
}

static void append_place(char **line, const struct site *site, const char *root) {
    const struct frame *place = &site->place;
    append_condition(line, BY_FILE, place->file ? lasting_part(place->file, root) : NULL);
    append_condition(line, BY_LIBRARY, place->file ? NULL : place->module);
    append_condition(line, BY_FUNCTION, frame_serves_python(site, 0) ? NULL : place->function);
    append_condition(line, BY_SOURCE, place->source);
}

/* A journal with no `places` has merged a finding's callers, and shows only one of them. */
static char *line_for(const struct finding *finding, const char *root) {
    char *line = copy_of(finding->rule);
    for (size_t i = 0; i < finding_sides(finding); i++) {
        if (i > 0)
            append(&line, " %s", condition_names[SECOND_SIDE]);
        append_place(&line, &finding->sites[i], root);
        if (finding->places && (i == 0 || !finding->sites[i].lacks_callers))
            append_callers(&line, &finding->sites[i], root);
    }
    return line;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* A journal is no more to be trusted than a window's name. */
static bool can_be_suppressed(const struct finding *finding) {
    for (int rule = 0; rule < RULE_COUNT; rule++)
        if (strcmp(finding->rule, rule_specs[rule].id) == 0)
            return rule != RULE_DEADLOCK && finding->severity > SEVERITY_NOTE;
    return false;
}

/* Its line would accept any caller on the second side. */
static bool lacks_second_callers(const struct finding *finding) {
    return finding_sides(finding) == 2 && finding->sites[1].lacks_callers;
}

static void warn_of_missing_callers(const struct finding *finding) {
    const struct site *site = finding->sites;
    if (can_be_suppressed(finding) && finding->site_count && site->lacks_callers)
        say("the callers of a %s finding in %s were not recorded, so its line accepts any other "
            "there that lacks them",
            finding->rule, site->place.function ? site->place.function : "an unknown function");
}

/* Whether the lines so far accept the finding. */
static bool is_accepted(const struct finding *finding, char *const *lines, size_t count) {
    char *text = copy_of("");
    for (size_t i = 0; i < count; i++)
        if (strncmp(lines[i], finding->rule, strlen(finding->rule)) == 0)
            append(&text, "%s\n", lines[i]);
    struct suppressions suppressions;
    bool is_so =
        suppressions_parse(&suppressions, "", text, strlen(text), &(struct option_error){0}) &&
        suppressions_match(&suppressions, finding, "");
    suppressions_free(&suppressions);
    return is_so;
}

void print_suppressions(FILE *out, const struct results *results, const char *source_root) {
    char *root = realpath(source_root ? source_root : ".", NULL);
    char **lines = allocate(HASH_COUNT(results->entries), sizeof *lines);
    size_t count = 0;
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        if (can_be_suppressed(&entry->finding) && !lacks_second_callers(&entry->finding))
            lines[count++] = line_for(&entry->finding, root ? root : "");
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        if (can_be_suppressed(&entry->finding) && lacks_second_callers(&entry->finding) &&
            !is_accepted(&entry->finding, lines, count))
            lines[count++] = line_for(&entry->finding, root ? root : "");
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        warn_of_missing_callers(&entry->finding);
    qsort(lines, count, sizeof *lines, by_text);
    fprintf(
        out,
        "# Findings that rmaguard accepts. Remove a line once its fault is mended.\nformat %d\n",
        SUPPRESSIONS_FORMAT);
    for (size_t i = 0; i < count; i++)
        if (i == 0 || strcmp(lines[i], lines[i - 1]) != 0)
            fprintf(out, "%s\n", lines[i]);
    for (size_t i = 0; i < count; i++)
        free(lines[i]);
    free(lines);
    free(root);
}
