#include "formats/json.h"

#include "formats/legible.h"
#include "formats/profile_json.h"
#include "json_build.h"

#include <inttypes.h>

enum { REPORT_FORMAT = 1 };

static json_t *number_or_null(json_int_t number) {
    return number ? json_integer(number) : json_null();
}

static json_t *frame_json(const struct frame *frame) {
    char offset[sizeof "0x" + 2 * sizeof frame->offset];
    snprintf(offset, sizeof offset, "0x%" PRIx64, frame->offset);
    return checked(json_pack("{s:s?, s:o, s:s?, s:s?, s:s, s:s?}", "file", frame->file, "line",
                             number_or_null(frame->line), "function", frame->function, "module",
                             frame->module, "offset", offset, "source", frame->source));
}

static json_t *frames_json(const struct frame *frames, size_t count) {
    json_t *list = checked(json_array());
    for (size_t i = 0; i < count; i++)
        json_push(list, frame_json(&frames[i]));
    return list;
}

static json_t *site_json(const struct site *site, const struct job *job) {
    json_t *object =
        checked(json_pack("{s:s, s:s, s:i, s:o, s:s?, s:s, s:s?}", "role", site->role, "job",
                          job->id, "rank", site->rank, "thread", number_or_null(site->thread),
                          "call", site->call, "label", site->label, "detail", site->detail));
    if (json_object_update_new(object, frame_json(&site->place)) != 0)
        out_of_memory();
    json_put(object, "stack", frames_json(site->stack, site->depth));
    if (site->wrappers > 0)
        json_put(object, "through", frames_json(site->stack - site->wrappers, site->wrappers));
    if (site->completed_by) {
        json_t *completion = frame_json(&site->completion);
        json_put(completion, "call", json_string(site->completed_by));
        json_put(object, "completion", completion);
    }
    return object;
}

static json_t *profile_site_json(const struct site *site) {
    json_t *object = frame_json(&site->place);
    json_put(object, "call", json_string(site->call));
    json_put(object, "stack", frames_json(site->stack, site->depth));
    return object;
}

static json_t *ranks_json(const struct rank_set *set) {
    json_t *ranks = checked(json_array());
    for (size_t i = 0; i < set->count; i++)
        json_push(ranks, json_integer(set->ranks[i]));
    return ranks;
}

static json_t *sites_json(const struct site *sites, size_t count, const struct job *job) {
    json_t *list = checked(json_array());
    for (size_t i = 0; i < count; i++)
        json_push(list, site_json(&sites[i], job));
    return list;
}

static json_t *crash_json(const struct crash_entry *entry) {
    const struct crash *crash = &entry->crash;
    char address[sizeof "0x" + 2 * sizeof crash->address];
    snprintf(address, sizeof address, "0x%" PRIx64, crash->address);
    return json_pack("{s:s, s:o, s:s, s:s?, s:b, s:s, s:s?, s:s?, s:s, s:s, s:s, s:o}", "job",
                     entry->job->id, "ranks", ranks_json(&entry->ranks), "signal", crash->signal,
                     "address", crash->has_address ? address : NULL, "fatal", crash->is_fatal, "in",
                     crash_location_names[crash->location], "component", crash->component, "call",
                     crash->call, "rules", prior_record_names[crash->rules], "message",
                     crash->message, "hint", crash->hint, "sites",
                     sites_json(crash->sites, crash->site_count, entry->job));
}

static json_t *entry_json(const struct entry *entry) {
    const struct finding *finding = &entry->finding;
    json_t *ranks = ranks_json(&entry->ranks);
    json_t *sites = sites_json(finding->sites, finding->site_count, entry->job);
    return json_pack("{s:s, s:s, s:b, s:s, s:s, s:I, s:o, s:O, s:o, s:I, s:o}", "rule",
                     finding->rule, "severity", severity_names[finding->severity], "repaired",
                     finding->repaired, "message", finding->message, "hint",
                     finding->hint ? finding->hint : "", "count", (json_int_t)entry->count, "ranks",
                     ranks, "windows", entry->windows, "tests",
                     entry->tests ? json_incref(entry->tests) : json_array(), "folded",
                     (json_int_t)finding->folded, "sites", sites);
}

static json_t *job_json(const struct job *job) {
    json_t *fixups = checked(json_array());
    for (unsigned i = 0; i < FIXUP_KINDS; i++)
        if (job->fixups & 1U << i)
            json_push(fixups, json_string(fixup_names[i]));
    return json_pack("{s:s, s:s?, s:i, s:s?, s:s, s:o, s:b}", "id", job->id, "program",
                     job->program, "ranks", job->size, "mpi", job->mpi, "checks",
                     check_level_names[job->checks], "fixups", fixups, "complete",
                     job->coverage == COVERAGE_COMPLETE);
}

static json_t *unused_json(const struct suppressions *suppressions) {
    json_t *unused = checked(json_array());
    for (size_t i = 0; suppressions && i < suppressions->count; i++) {
        const struct suppression *entry = &suppressions->entries[i];
        if (!entry->is_used)
            json_push(unused,
                      json_pack("{s:o, s:i, s:o}", "file", legible_json(suppressions->path), "line",
                                (int)entry->line, "text", legible_json(entry->text)));
    }
    return unused;
}

void print_json(FILE *out, const struct results *results) {
    json_t *jobs = checked(json_array());
    for (const struct job *job = results->jobs; job; job = job->hh.next)
        json_push(jobs, job_json(job));
    json_t *findings = checked(json_array());
    json_t *suppressed = checked(json_array());
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next)
        json_push(entry->finding.suppressed ? suppressed : findings, entry_json(entry));
    json_t *waiting = checked(json_array());
    for (const struct wait *wait = results->waits; wait; wait = wait->next)
        for (size_t i = 0; i < wait->site_count; i++)
            json_push(waiting, site_json(&wait->sites[i], wait->job));
    json_t *crashes = checked(json_array());
    for (const struct crash_entry *entry = results->crashes; entry; entry = entry->next)
        json_push(crashes, crash_json(entry));
    json_t *report = checked(json_pack(
        "{s:i, s:b, s:s, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:o, s:o}", "format", REPORT_FORMAT,
        "complete", results->coverage == COVERAGE_COMPLETE, "checks",
        check_level_names[results->checks], "assumed_orders", (json_int_t)results->races.assumed,
        "capped_ranks", (json_int_t)results->races.capped, "served_windows",
        (json_int_t)results->served_windows, "jobs", jobs, "findings", findings, "waiting", waiting,
        "crashes", crashes, "suppressed", suppressed, "unused_suppressions",
        unused_json(results->suppressions)));
    if (results->races.sampled || results->races.unsampled)
        json_object_set_new(report, "sampled",
                            json_pack("{s:b, s:o}", "ran", !results->races.unsampled, "reason",
                                      legible_json(results->why_unsampled)));
    if (results->profile)
        json_put(report, "profile", profile_json(results->profile, profile_site_json));
    char *text = checked(json_dumps(report, JSON_INDENT(2)));
    fprintf(out, "%s\n", text);
    free(text);
    json_decref(report);
}
