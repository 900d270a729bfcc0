#include "remedy.h"

#include "allocate.h"

#include <stdlib.h>
#include <string.h>

static char *turn_shared_memory_off(json_t *settings) {
    char *text = copy_of("turn the library's shared-memory transport off, with this on every "
                         "rank in place of other values:");
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, name, value) {
        /* Some shells take ^ for a pattern. */
        const char *quote = strchr(json_string_value(value), '^') ? "'" : "";
        append(&text, " %s=%s%s%s", name, quote, json_string_value(value), quote);
    }
    const char *component = json_string_value(json_object_get(settings, "OMPI_MCA_osc"));
    if (component && strcmp(component, "pt2pt") == 0)
        append(&text, "; but only for a program that does not ask for MPI_THREAD_MULTIPLE, under "
                      "which pt2pt makes no window");
    return text;
}

/* Without a window a probe has not reached its subject, and its own remedy would mislead. */
static bool got_no_window(const struct outcome *outcome) {
    return outcome->cause == CAUSE_ERROR &&
           (strstr(outcome->evidence, "MPI_Win_allocate") == outcome->evidence ||
            strstr(outcome->evidence, "MPI_Win_create") == outcome->evidence);
}

static char *remedy_without_retry(const struct probe_report *report, int probe) {
    if (!got_no_window(&report->outcome))
        return copy_of(probe_specs[probe].remedy);
    return copy_of(report->fault && !report->fault->setting
                       ? known_fault_remedy(report->fault).text
                       : "choose a one-sided component or transport that can make this window");
}

/* A setting is offered only if the probe has passed with it. */
char *remedy_for(const struct examination *examination, int probe) {
    const struct probe_report *report = &examination->probes[probe];
    if (report->outcome.result != RESULT_FAIL && report->outcome.result != RESULT_WARNING)
        return NULL;
    char *own = remedy_without_retry(report, probe);
    if (!report->retry.evidence || report->retry.result != RESULT_PASS)
        return own;
    char *text = retry_lacked_shared_memory(examination, probe)
                     ? turn_shared_memory_off(report->retry_settings)
                     : copy_of(known_fault_remedy(report->fault).text);
    append(&text, "\nor else %s", own);
    free(own);
    return text;
}
