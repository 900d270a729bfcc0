#include "page_data.h"

#include "formats/html/profile_data.h"
#include "formats/legible.h"
#include "formats/text_parts.h"
#include "json_build.h"
#include "report/rules.h"

#include <inttypes.h>

enum { FAULT_CONTEXT = 3, OTHER_CONTEXT = 1, LONGEST_LINE = 400, STUCK_RANKS_SHOWN = 8 };

/* Values that many findings share are listed once, and referred to by index. */
struct table {
    json_t *values;
    json_t *indexes;
};

struct page {
    struct sources *sources;
    struct table calls, frames, excerpts;
};

static struct table new_table(void) {
    return (struct table){checked(json_array()), checked(json_object())};
}

/* Takes over `value`. */
static json_t *index_in(const struct table *table, json_t *value) {
    char *key = checked(json_dumps(value, JSON_COMPACT));
    if (!json_object_get(table->indexes, key)) {
        json_put(table->indexes, key, json_integer((json_int_t)json_array_size(table->values)));
        json_push(table->values, json_incref(value));
    }
    json_t *index = json_incref(json_object_get(table->indexes, key));
    json_decref(value);
    free(key);
    return index;
}

static json_t *finish_table(const struct table *table) {
    json_decref(table->indexes);
    return table->values;
}

/* Takes over `text`. */
static json_t *taken(char *text) {
    json_t *string = legible_json(text);
    free(text);
    return string;
}

static const char *text_of(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static json_t *number_of(const json_t *object, const char *key) {
    json_t *number = json_object_get(object, key);
    return json_is_integer(number) ? json_incref(number) : json_null();
}

static json_t *numbered_line(size_t number, const char *text) {
    size_t length = strnlen(text, LONGEST_LINE);
    while (length < LONGEST_LINE + 3 && (text[length] & 0xc0) == 0x80) /* end on a character */
        length++;
    return PACK("[I, o]", (json_int_t)number,
                taken(formatted("%.*s%s", (int)length, text, text[length] ? "…" : "")));
}

static json_t *excerpt(struct page *page, const struct frame *frame, size_t context) {
    struct source_file *file = sources_find(page->sources, frame);
    if (!sources_line(page->sources, file, frame->line))
        return json_null();
    json_t *lines = checked(json_array());
    for (size_t i = frame->line > context ? frame->line - context : 1; i <= frame->line + context;
         i++) {
        const char *text = sources_line(page->sources, file, i);
        if (text)
            json_push(lines, numbered_line(i, text));
    }
    return index_in(&page->excerpts, lines);
}

/* A file that was edited since the run would show the wrong line. */
static json_t *site_excerpt(struct page *page, const struct site *site, size_t context) {
    if (sources_agree(page->sources, site))
        return excerpt(page, &site->place, context);
    if (!site->place.source)
        return json_null();
    return index_in(&page->excerpts,
                    PACK("[o]", numbered_line(site->place.line, site->place.source)));
}

static json_t *frame_data(struct page *page, const struct frame *frame, json_t *lines) {
    return PACK("{s:o, s:o, s:I, s:o}", "place", taken(sources_describe(page->sources, frame)),
                "function", legible_json(frame->function), "line", (json_int_t)frame->line,
                "excerpt", lines);
}

static json_t *site_data(struct page *page, const struct site *site, size_t context) {
    const struct frame *own = sources_own_frame(page->sources, site);
    json_t *callers = checked(json_array());
    for (size_t i = 1; own == &site->place && !site->wrappers && i < site->depth; i++)
        if (sources_find(page->sources, &site->stack[i]) != sources_find(page->sources, own))
            own = &site->stack[i]; /* as in the text, the first caller in another file */
    for (size_t i = 1; i < site->depth; i++) {
        const struct frame *frame = &site->stack[i];
        json_t *lines = frame == own ? excerpt(page, frame, context) : json_null();
        json_push(callers, index_in(&page->frames, frame_data(page, frame, lines)));
    }
    json_t *data = frame_data(page, &site->place, site_excerpt(page, site, context));
    json_put(data, "title", taken(site_text(site)));
    json_put(data, "role", legible_json(site->role));
    json_put(data, "call", legible_json(site->call ? site->call : site->label));
    json_put(data, "rank", json_integer(site->rank));
    json_put(data, "thread", json_integer(site->thread));
    json_put(data, "detail", legible_json(site->detail));
    json_put(data, "callers", callers);
    json_put(data, "wrapper",
             site->wrappers ? frame_data(page, site->stack - site->wrappers, json_null())
                            : json_null());
    json_put(data, "isCause", json_boolean(site->is_cause));
    json_put(data, "completedBy", legible_json(site->completed_by));
    json_put(data, "completion",
             site->completed_by ? taken(sources_describe(page->sources, &site->completion))
                                : json_null());
    return data;
}

static json_t *call_data(const json_t *call) {
    const char *name = text_of(call, "call");
    const char *file = text_of(call, "file");
    json_int_t line = json_integer_value(json_object_get(call, "line"));
    char *place = file ? formatted("%s:%" JSON_INTEGER_FORMAT, basename(file), line) : NULL;
    return PACK("{s:o, s:o, s:o, s:o, s:o}", "call", legible_json(name ? name : "?"), "window",
                number_of(call, "window"), "name", legible_json(text_of(call, "name")), "target",
                number_of(call, "target"), "place", taken(place));
}

static json_t *epochs_data(struct page *page, const json_t *record) {
    const json_t *threads = json_object_get(record, "threads");
    json_t *timelines = checked(json_array());
    for (size_t i = 0; i < json_array_size(threads); i++) {
        const json_t *thread = json_array_get(threads, i);
        const json_t *calls = json_object_get(thread, "calls");
        json_t *indexes = checked(json_array());
        for (size_t k = 0; k < json_array_size(calls); k++)
            json_push(indexes, index_in(&page->calls, call_data(json_array_get(calls, k))));
        json_push(timelines,
                  PACK("{s:o, s:o}", "thread", number_of(thread, "thread"), "calls", indexes));
    }
    return PACK("{s:o, s:o}", "rank", number_of(record, "rank"), "threads", timelines);
}

static json_t *own_epochs(struct page *page, const struct entry *entry) {
    json_t *list = checked(json_array());
    for (size_t i = 0; i < json_array_size(entry->epochs); i++)
        json_push(list, epochs_data(page, json_array_get(entry->epochs, i)));
    return list;
}

static json_t *cycle_epochs(struct page *page, const struct job *job, const json_t *cycle) {
    json_t *list = checked(json_array());
    for (size_t i = 0; i < json_array_size(cycle) && i < STUCK_RANKS_SHOWN; i++) {
        for (size_t k = 0; k < json_array_size(job->last_epochs); k++) {
            const json_t *record = json_array_get(job->last_epochs, k);
            if (json_equal(json_object_get(record, "rank"), json_array_get(cycle, i))) {
                json_push(list, epochs_data(page, record));
                break;
            }
        }
    }
    return list;
}

/* NULL unless the finding is a deadlock. */
static json_t *cycle_of(const struct entry *entry) {
    const json_t *ranks = json_object_get(entry->record, "ranks");
    if (rule_named(entry->finding.rule) != &rule_specs[RULE_DEADLOCK] || !json_array_size(ranks))
        return NULL;
    json_t *cycle = checked(json_array());
    for (size_t i = 0; i < json_array_size(ranks); i++)
        json_push(cycle, json_integer(json_integer_value(json_array_get(ranks, i))));
    return cycle;
}

/* As strings, since a script's numbers have 53 bits. */
static json_t *bytes_data(const struct byte_range *bytes) {
    if (!bytes || bytes->end <= bytes->first || bytes->window_size < 0)
        return json_null();
    return PACK("{s:o, s:o, s:o, s:i}", "first", taken(formatted("%" PRId64, bytes->first)), "end",
                taken(formatted("%" PRId64, bytes->end)), "size",
                taken(formatted("%" PRId64, bytes->window_size)), "target", bytes->target);
}

static json_t *rank_ranges(const struct rank_set *set) {
    json_t *ranges = checked(json_array());
    for (size_t first = 0, last = 0; last < set->count; last++) {
        if (last + 1 < set->count && set->ranks[last + 1] == set->ranks[last] + 1)
            continue;
        json_push(ranges, PACK("[i, i]", set->ranks[first], set->ranks[last]));
        first = last + 1;
    }
    return ranges;
}

static json_t *finding_data(struct page *page, const struct entry *entry) {
    const struct finding *finding = &entry->finding;
    const struct rule_spec *spec = rule_named(finding->rule);
    json_t *sites = checked(json_array());
    for (size_t i = 0; i < finding->site_count; i++)
        json_push(sites, site_data(page, &finding->sites[i], i ? OTHER_CONTEXT : FAULT_CONTEXT));
    char *place = NULL;
    if (finding->site_count > 0)
        place = sources_describe(page->sources, sources_own_frame(page->sources, finding->sites));
    json_t *cycle = cycle_of(entry);
    json_t *data = PACK("{s:s, s:b, s:b, s:I, s:s?}", "severity", severity_names[finding->severity],
                        "repaired", finding->repaired, "suppressed", finding->suppressed, "count",
                        (json_int_t)entry->count, "section", spec ? spec->section : NULL);
    json_put(data, "rule", legible_json(finding->rule));
    json_put(data, "message", legible_json(finding->message));
    json_put(data, "hint", legible_json(finding->hint));
    json_put(data, "suppressedBy", legible_json(entry->suppressed_by));
    json_put(data, "place", taken(place));
    json_put(data, "ranks", rank_ranges(&entry->ranks));
    json_put(data, "rankNames", taken(rank_set_describe(&entry->ranks)));
    json_put(data, "windows", legible_json_list(entry->windows));
    json_put(data, "tests", legible_json(finding->tests));
    json_put(data, "folded", json_integer((json_int_t)finding->folded));
    json_put(data, "sites", sites);
    json_put(data, "bytes", bytes_data(finding->bytes));
    json_put(data, "epochs",
             cycle ? cycle_epochs(page, entry->job, cycle) : own_epochs(page, entry));
    json_put(data, "cycle", cycle ? cycle : json_null());
    return data;
}

json_t *page_data(const struct results *results, struct sources *sources) {
    struct page page = {sources, new_table(), new_table(), new_table()};
    json_t *jobs = checked(json_array());
    for (const struct job *job = results->jobs; job; job = job->hh.next)
        json_push(jobs, PACK("{s:o, s:o, s:i}", "program", legible_json(job->program), "mpi",
                             legible_json(job->mpi), "ranks", job->size));
    json_t *findings = checked(json_array());
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        json_push(findings, finding_data(&page, entry));
    json_t *waiting = checked(json_array());
    for (const struct wait *wait = results->waits; wait; wait = wait->next)
        for (size_t i = 0; i < wait->site_count; i++)
            json_push(waiting, site_data(&page, &wait->sites[i], OTHER_CONTEXT));
    return PACK("{s:b, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "complete",
                results->coverage == COVERAGE_COMPLETE, "checked", results->checks != CHECKS_OFF,
                "jobs", jobs, "findings", findings, "waiting", waiting, "calls",
                finish_table(&page.calls), "frames", finish_table(&page.frames), "excerpts",
                finish_table(&page.excerpts), "profile", profile_data(results->profile));
}
