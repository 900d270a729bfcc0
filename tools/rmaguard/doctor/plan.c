#include "plan.h"

#include "allocate.h"
#include "launch/child.h"
#include "launch/launcher_flags.h"
#include "supervisor.h"

/* Shares of the time limit, so that a longer one also tries harder and waits longer. */
#define WORK_SHARE (1.0 / 60)
#define PATIENCE_SHARE (1.0 / 12)
#define PROBE_SHARE 0.5
#define LEAST_PATIENCE 2.0

static double deadline_of(const struct plan *plan) {
    return plan->began + plan->time_limit - SUPERVISOR_GRACE;
}

const char *plan_obstacle(const struct plan *plan) {
    if (jobs_interruption())
        return "interrupted";
    return monotonic_seconds() < deadline_of(plan) ? NULL : "time ran out; raise --time-limit";
}

static char **command_for(const struct plan *plan, const struct job_spec *spec, json_t *settings) {
    size_t count = 0;
    while (plan->launcher[count])
        count++;
    char **command =
        allocate(count + ARGUMENT_SETTINGS + json_object_size(settings) + 1, sizeof *command);
    for (size_t i = 0; i < count; i++)
        command[i] = copy_of(plan->launcher[i]);
    char **own = command + count;
    own[0] = copy_of(plan->prober);
    for (int stage = 0; stage < spec->count; stage++)
        append(&own[ARGUMENT_PROBES], "%s%s", stage ? "," : "",
               probe_specs[spec->probes[stage]].name);
    own[ARGUMENT_WORK] = formatted("%.0f", 1000 * WORK_SHARE * plan->time_limit);
    own[ARGUMENT_LIFETIME] =
        formatted("%.0f", spec->deadline - monotonic_seconds() + 2 * SUPERVISOR_GRACE);
    own[ARGUMENT_MPI] = copy_of(plan->mpi);
    own += ARGUMENT_SETTINGS;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (settings, name, value)
        *own++ = formatted("%s=%s", name, json_string_value(value));
    return command;
}

struct job_spec plan_launch(const struct plan *plan, int first, const bool wanted[PROBE_COUNT],
                            json_t *settings, struct job *job) {
    double timeout = PATIENCE_SHARE * plan->time_limit;
    struct job_spec spec = {
        .probes = {first},
        .count = 1,
        .deadline = deadline_of(plan),
        /* No probe may use up the time of all others, but without the first there are no others. */
        .seconds_each = plan->time_limit * (first == PROBE_STARTUP ? 1 : PROBE_SHARE),
        .timeout = timeout > LEAST_PATIENCE ? timeout : LEAST_PATIENCE,
        .remark = settings ? ", with other settings" : "",
    };
    for (int probe = first + 1; probe < PROBE_FINALIZE; probe++)
        if (wanted[probe] && !((probe_specs[first].traits | probe_specs[probe].traits) & ALONE))
            spec.probes[spec.count++] = probe;
    spec.command = command_for(plan, &spec, settings);
    job_run(job, &spec);
    launcher_flags_free(spec.command);
    spec.command = NULL;
    return spec;
}
