#include "formats/sarif.h"

#include "formats/identity.h"
#include "formats/legible.h"
#include "formats/text_parts.h"
#include "json_build.h"
#include "report/rules.h"

#include <ctype.h>

#define SCHEMA                                                                                     \
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
#define ROOT_ID "%SRCROOT%"

/* In a message, brackets would make a link and braces a placeholder. */
static char *escaped(const char *raw) {
    char *text = legible(raw);
    char *copy = allocate(strlen(text) + 1, 2);
    char *end = copy;
    for (const char *c = text; *c; c++) {
        char after_backslashes = c[strspn(c, "\\")];
        if (after_backslashes == '[' || after_backslashes == ']')
            *end++ = '\\';
        else if (*c == '{' || *c == '}')
            *end++ = *c;
        *end++ = *c;
    }
    free(text);
    return copy;
}

static json_t *message(const char *raw) {
    char *text = escaped(raw);
    json_t *object = PACK("{s:s}", "text", text);
    free(text);
    return object;
}

static json_t *uri(const char *path) {
    char *text = allocate(strlen(path) + sizeof "file://", sizeof "%ff" - 1);
    char *end = stpcpy(text, path[0] == '/' ? "file://" : "");
    for (const unsigned char *c = (const unsigned char *)path; *c; c++)
        end += isalnum(*c) || strchr("/-._~", *c) ? sprintf(end, "%c", *c)
                                                  : sprintf(end, "%%%02X", *c);
    json_t *string = checked(json_string(text));
    free(text);
    return string;
}

/* GitHub refuses a location that names no file, so the module stands in for a missing one. */
static json_t *physical_location(struct sources *sources, const struct frame *frame) {
    const struct source_file *file = sources_find(sources, frame);
    if (!file)
        return PACK("{s:{s:o}, s:{s:I}}", "artifactLocation", "uri",
                    uri(frame->module && frame->module[0] ? frame->module : "unknown"), "address",
                    "absoluteAddress", (json_int_t)(frame->offset & INT64_MAX));
    json_t *physical = PACK("{s:{s:o, s:s*}}", "artifactLocation", "uri", uri(file->path),
                            "uriBaseId", file->path[0] == '/' ? NULL : ROOT_ID);
    if (frame->line)
        json_put(physical, "region", PACK("{s:I}", "startLine", (json_int_t)frame->line));
    return physical;
}

static json_t *location(struct sources *sources, const struct frame *frame) {
    json_t *object = PACK("{s:o}", "physicalLocation", physical_location(sources, frame));
    if (frame->function)
        json_put(object, "logicalLocations",
                 PACK("[{s:o, s:s}]", "name", legible_json(frame->function), "kind", "function"));
    return object;
}

static json_t *site_location(struct sources *sources, const struct site *site) {
    const struct frame *frame = sources_own_frame(sources, site);
    json_t *object = location(sources, frame);
    json_t *region = json_object_get(json_object_get(object, "physicalLocation"), "region");
    if (region && frame->source)
        json_put(region, "snippet", PACK("{s:o}", "text", legible_json(frame->source)));
    char *text = site_text(site);
    if (site->detail)
        append(&text, ": %s", site->detail);
    json_put(object, "message", message(text));
    free(text);
    return object;
}

static json_t *stack(struct sources *sources, const struct site *site, size_t index) {
    json_t *frames = checked(json_array());
    for (size_t i = 0; i < site->depth; i++) {
        const struct frame *frame = &site->stack[i];
        json_push(frames, PACK("{s:o, s:o*}", "location", location(sources, frame), "module",
                               frame->module ? legible_json(frame->module) : NULL));
    }
    char *text = site_text(site);
    /* `site` is the related location's id, and keeps stacks distinct as the schema demands. */
    json_t *object = PACK("{s:o, s:o, s:{s:I}}", "message", message(text), "frames", frames,
                          "properties", "site", (json_int_t)index);
    free(text);
    return object;
}

/* GitHub shows a related location only where the message links to it. */
static json_t *result_message(const struct finding *finding) {
    char *text = escaped(finding->message[0] ? finding->message : finding->rule);
    append(&text, "%s.", finding->repaired ? " (repaired)" : "");
    for (size_t i = 1; i < finding->site_count; i++) {
        char *raw = site_text(&finding->sites[i]);
        char *label = escaped(raw);
        append(&text, "%s[%s](%zu)%s", i == 1 ? "\nSee " : "; ", label, i,
               i + 1 == finding->site_count ? "." : "");
        free(label);
        free(raw);
    }
    if (finding->tests) {
        char *tests = escaped(finding->tests);
        append(&text, "\nTest: %s.", tests);
        free(tests);
    }
    if (finding->hint && finding->hint[0]) {
        char *hint = escaped(finding->hint);
        append(&text, "\nHint: %s.", hint);
        free(hint);
    }
    json_t *object = PACK("{s:s}", "text", text);
    free(text);
    return object;
}

static void add_sites(json_t *result, struct sources *sources, const struct entry *entry) {
    const struct finding *finding = &entry->finding;
    json_t *related = checked(json_array());
    json_t *stacks = checked(json_array());
    for (size_t i = 0; i < finding->site_count; i++) {
        const struct site *site = &finding->sites[i];
        if (i > 0) {
            json_t *object = site_location(sources, site);
            json_put(object, "id", json_integer((json_int_t)i));
            json_push(related, object);
        }
        if (site->depth > 0)
            json_push(stacks, stack(sources, site, i));
    }
    json_t *primary = finding->site_count > 0
                          ? site_location(sources, &finding->sites[0])
                          : location(sources, &(struct frame){.module = entry->job->program});
    json_put(result, "locations", PACK("[o]", primary));
    json_put(result, "relatedLocations", related);
    json_put(result, "stacks", stacks);
}

static json_t *suppressions(const struct entry *entry) {
    if (!entry->finding.suppressed)
        return checked(json_array());
    return PACK("[{s:s, s:s, s:o*}]", "kind", "external", "status", "accepted", "justification",
                entry->suppressed_by ? legible_json(entry->suppressed_by) : NULL);
}

static json_t *properties(const struct entry *entry) {
    json_t *ranks = checked(json_array());
    for (size_t i = 0; i < entry->ranks.count; i++)
        json_push(ranks, json_integer(entry->ranks.ranks[i]));
    return PACK("{s:o, s:o, s:o, s:b}", "ranks", ranks, "windows",
                legible_json_list(entry->windows), "tests", legible_json_list(entry->tests),
                "repaired", entry->finding.repaired);
}

static json_t *rule(const char *id) {
    json_t *object = PACK("{s:o}", "id", legible_json(id));
    const struct rule_spec *spec = rule_named(id);
    if (!spec)
        return object;
    char *title = formatted("MPI one-sided communication: %s", id);
    char *description = formatted("Rule %s, from section %s of MPI 5.0.", id, spec->section);
    char *help = formatted("Hint: %s. For an example, run: rmaguard explain %s", spec->hint, id);
    json_put(object, "shortDescription", message(title));
    json_put(object, "fullDescription", message(description));
    json_put(object, "help", message(help));
    json_put(object, "defaultConfiguration",
             PACK("{s:s}", "level", severity_names[spec->severity]));
    json_put(object, "properties",
             PACK("{s:s, s:[s]}", "section", spec->section, "tags", "correctness"));
    free(help);
    free(description);
    free(title);
    return object;
}

/* Adds the rule if it is new. */
static json_int_t rule_index(json_t *rules, json_t *indexes, const char *id) {
    if (!json_object_get(indexes, id)) {
        json_put(indexes, id, json_integer((json_int_t)json_array_size(rules)));
        json_push(rules, rule(id));
    }
    return json_integer_value(json_object_get(indexes, id));
}

/* GitHub would raise an alert for a suppressed one too. */
static json_t *all_results(const struct results *results, struct sources *sources, json_t *rules,
                           bool with_suppressed) {
    struct identity *identities = identify_entries(results, sources);
    json_t *indexes = checked(json_object());
    json_t *list = checked(json_array());
    size_t place = 0;
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next, place++) {
        const struct finding *finding = &entry->finding;
        if (finding->suppressed && !with_suppressed)
            continue;
        json_t *result =
            PACK("{s:o, s:I, s:s, s:o}", "ruleId", legible_json(finding->rule), "ruleIndex",
                 rule_index(rules, indexes, finding->rule), "level",
                 severity_names[finding->severity], "message", result_message(finding));
        add_sites(result, sources, entry);
        json_put(result, "partialFingerprints",
                 PACK("{s:s, s:s}", "primaryLocationLineHash", identities[place].text,
                      "rmaguard/v1", identities[place].text));
        json_put(result, "occurrenceCount", json_integer((json_int_t)entry->count));
        json_put(result, "suppressions", suppressions(entry));
        json_put(result, "properties", properties(entry));
        json_push(list, result);
    }
    json_decref(indexes);
    free(identities);
    return list;
}

static json_t *invocation(const struct results *results) {
    bool complete = results->coverage == COVERAGE_COMPLETE;
    char *summary = summary_text(results);
    json_t *object =
        PACK("{s:b, s:[{s:s, s:o}], s:{s:s}}", "executionSuccessful", complete,
             "toolExecutionNotifications", "level", complete ? "note" : "error", "message",
             message(summary), "properties", "checks", check_level_names[results->checks]);
    free(summary);
    return object;
}

void print_sarif(const struct results *results, const struct arguments *arguments) {
    struct sources sources = sources_open(arguments->source_root, results);
    char *root = formatted("%s/", sources.root);
    json_t *rules = checked(json_array());
    json_t *list = all_results(results, &sources, rules, arguments->options.verbose);
    json_t *driver = PACK("{s:s, s:s, s:o}", "name", "rmaguard", "semanticVersion",
                          RMAGUARD_VERSION, "rules", rules);
    json_t *run =
        PACK("{s:{s:o}, s:[o], s:{s:{s:o}}, s:o}", "tool", "driver", driver, "invocations",
             invocation(results), "originalUriBaseIds", ROOT_ID, "uri", uri(root), "results", list);
    json_t *log = PACK("{s:s, s:s, s:[o]}", "$schema", SCHEMA, "version", "2.1.0", "runs", run);
    char *text = checked(json_dumps(log, JSON_INDENT(2)));
    puts(text);
    free(text);
    json_decref(log);
    free(root);
    sources_close(&sources);
}
