/* The report of `rmaguard doctor` as text. */
#include "journal/rank_set.h"
#include "json_build.h"
#include "print.h"
#include "remedy.h"

#include <stdlib.h>
#include <string.h>

enum { HOSTS_SHOWN = 8 };

#define DETAIL "           "

static const char *field(const json_t *host, const char *key) {
    const char *text = json_string_value(json_object_get(host, key));
    return text ? text : "unknown";
}

static void print_processors(const json_t *hosts) {
    json_t *seen = PACK("{}");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        char *text = formatted("%s, %s", field(host, "architecture"), field(host, "processor"));
        if (!json_object_get(seen, text))
            printf("Processor: %s\n", text);
        json_put(seen, text, json_true());
        free(text);
    }
    json_decref(seen);
}

static void print_host(const char *before, const json_t *host) {
    const json_t *ranks = json_object_get(host, "ranks");
    struct rank_set set = {0};
    for (size_t i = 0; i < json_array_size(ranks); i++)
        rank_set_add(&set, (int)json_integer_value(json_array_get(ranks, i)));
    char *described = rank_set_describe(&set);
    printf("%s%s (%s)", before, field(host, "name"), described);
    free(described);
    rank_set_free(&set);
}

static void print_hosts(const json_t *hosts) {
    size_t count = json_array_size(hosts);
    for (size_t i = 0; i < count && i < HOSTS_SHOWN; i++)
        print_host(i == 0 ? "Hosts:     " : ", ", json_array_get(hosts, i));
    if (count > HOSTS_SHOWN)
        printf(" and %zu more", count - HOSTS_SHOWN);
    if (count > 0)
        putchar('\n');
}

static void print_output(const struct outcome *outcome) {
    for (size_t i = 0; i < json_array_size(outcome->output); i++)
        printf(DETAIL "| %s\n", json_string_value(json_array_get(outcome->output, i)));
}

static void print_probe(const struct examination *examination, int probe) {
    const struct probe_report *report = &examination->probes[probe];
    enum result result = report->outcome.result;
    printf("%-10s %s: %s\n", result == RESULT_FAIL ? "FAIL" : result_names[result],
           probe_specs[probe].name, report->outcome.evidence);
    print_output(&report->outcome);
    if (result == RESULT_WARNING)
        puts(DETAIL "the standard does not promise this, so the library is within its rights");
    if (report->fault)
        printf(DETAIL "known fault: %s: %s\n", report->fault->name, report->fault->effect);
    if (report->retry.evidence)
        printf(DETAIL "with %s: %s: %s\n",
               retry_lacked_shared_memory(examination, probe) ? "shared memory off"
                                                              : report->fault->setting,
               result_names[report->retry.result], report->retry.evidence);
    char *remedy = remedy_for(examination, probe);
    for (char *rest = remedy; rest;)
        printf(DETAIL "remedy: %s\n", strsep(&rest, "\n"));
    free(remedy);
}

static void print_summary(const struct examination *examination) {
    int failures = examination_count(examination, RESULT_FAIL);
    int warnings = examination_count(examination, RESULT_WARNING);
    printf("\nrmaguard: %d passed, %d failed, %d warning%s, %d skipped, %d unfinished in %.0f s.",
           examination_count(examination, RESULT_PASS), failures, warnings,
           warnings == 1 ? "" : "s", examination_count(examination, RESULT_SKIPPED),
           examination_count(examination, RESULT_UNFINISHED), examination->seconds);
    if (failures > 0)
        fputs(" The probes that failed are correct programs: the fault lies with the library or "
              "its set-up.",
              stdout);
    if (!examination_is_complete(examination))
        fputs(" Incomplete: this is not a pass.", stdout);
    putchar('\n');
}

void examination_print_text(const struct examination *examination) {
    const struct transcript *startup = &examination->startup.transcript;
    printf("Library:   %s", startup->version ? startup->version : "unknown");
    if (startup->library)
        printf(", %s", startup->library);
    putchar('\n');
    json_t *hosts = transcript_hosts(startup);
    print_processors(hosts);
    print_hosts(hosts);
    json_decref(hosts);
    putchar('\n');
    for (int probe = 0; probe < PROBE_COUNT; probe++)
        if (examination->plan->chosen[probe])
            print_probe(examination, probe);
    print_summary(examination);
}
