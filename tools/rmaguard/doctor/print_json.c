/* The report of `rmaguard doctor` as JSON. */
#include "json_build.h"
#include "print.h"
#include "remedy.h"

#include <stdlib.h>

static json_t *outcome_json(const struct outcome *outcome) {
    return PACK("{ss ss? ss so sf}", "result", result_names[outcome->result], "cause",
                cause_names[outcome->cause], "evidence", outcome->evidence, "output",
                outcome->output ? json_incref(outcome->output) : PACK("[]"), "seconds",
                outcome->seconds);
}

static json_t *probe_json(const struct examination *examination, int probe) {
    const struct probe_report *report = &examination->probes[probe];
    json_t *retry = json_null();
    if (report->retry.evidence) {
        retry = outcome_json(&report->retry);
        json_put(retry, "settings", json_incref(report->retry_settings));
    }
    json_t *entry = PACK("{ss sb}", "name", probe_specs[probe].name, "promised",
                         !(probe_specs[probe].traits & NOT_PROMISED));
    json_t *outcome = outcome_json(&report->outcome);
    if (json_object_update(entry, outcome) != 0)
        out_of_memory();
    json_decref(outcome);
    char *remedy = remedy_for(examination, probe);
    json_put(entry, "remedy", PACK("s?", remedy));
    json_put(entry, "retry", retry);
    json_put(entry, "known_fault", PACK("s?", report->fault ? report->fault->name : NULL));
    free(remedy);
    return entry;
}

void examination_print_json(const struct examination *examination) {
    const struct transcript *startup = &examination->startup.transcript;
    json_t *hosts = transcript_hosts(startup);
    json_t *probes = PACK("[]");
    for (int probe = 0; probe < PROBE_COUNT; probe++)
        if (examination->plan->chosen[probe])
            json_push(probes, probe_json(examination, probe));
    json_t *report = PACK("{si sb sf ss? ss? si so so}", "format", 1, "complete",
                          examination_is_complete(examination), "seconds", examination->seconds,
                          "mpi", startup->version, "library", startup->library, "ranks",
                          startup->size, "hosts", hosts, "probes", probes);
    json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(4));
    putchar('\n');
    json_decref(report);
}
