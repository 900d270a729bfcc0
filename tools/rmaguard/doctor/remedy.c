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
    return text;
}

/* Without a window a probe has not reached its subject, and its own remedy would mislead. */
static bool got_no_window(const struct outcome *outcome) {
    return outcome->cause == CAUSE_ERROR &&
           (strstr(outcome->evidence, "MPI_Win_allocate") == outcome->evidence ||
            strstr(outcome->evidence, "MPI_Win_create") == outcome->evidence);
}

static char *get_a_window(const char *library) {
    char *text = copy_of("choose a one-sided component or transport that can make this window");
    if (library && strstr(library, "Open MPI 4.") == library)
        append(&text, ". Over TCP, Open MPI 4 needs OMPI_MCA_osc=sm,pt2pt, and even then has no "
                      "windows under MPI_THREAD_MULTIPLE");
    return text;
}

char *remedy_for(const struct examination *examination, int probe) {
    const struct probe_report *report = &examination->probes[probe];
    const struct transcript *startup = &examination->startup.transcript;
    if (report->outcome.result != RESULT_FAIL && report->outcome.result != RESULT_WARNING)
        return NULL;
    char *own = got_no_window(&report->outcome) ? get_a_window(startup->version)
                                                : copy_of(probe_specs[probe].remedy);
    if (!report->retry.evidence || report->retry.result != RESULT_PASS)
        return own;
    char *text = turn_shared_memory_off(startup->settings);
    append(&text, "\nor else %s", own);
    free(own);
    return text;
}
