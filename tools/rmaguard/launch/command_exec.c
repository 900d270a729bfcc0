/* `rmaguard exec`: becomes one rank of a job, with the preload. */
#include "allocate.h"
#include "commands.h"
#include "journal/out_folder.h"
#include "journal/suppress.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "launch/preload.h"
#include "os/stderr.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool mark_launch(const char *out, const char *run) {
    char *launch = out_folder_mark_launch(out, run);
    if (!launch)
        return false;
    set_variable(LAUNCH_VARIABLE, launch);
    free(launch);
    return true;
}

/* The folder and the exit status are the enclosing run's business. */
static void join_run(const struct arguments *arguments) {
    struct options of_run = options_default();
    struct option_error error;
    options_read_environment(&of_run, &error); /* arguments_parse has vouched for them */
    char *out = copy_of(of_run.out);
    if (arguments->options.out && strcmp(arguments->options.out, out) != 0)
        say("warning: exec --out has no effect inside rmaguard run; give it to run");
    if (arguments->options.strict && !of_run.strict)
        say("warning: exec --strict has no effect inside rmaguard run; give it to run");
    else if (arguments->options.enforce && !of_run.enforce)
        say("warning: exec --enforce has no effect inside rmaguard run; give it to run");
    arguments_export(arguments);
    set_variable(OUT_VARIABLE, out);
    /* If this host cannot write there, the library says so and the run misses the journal. */
    mark_launch(out, variable(RUN_VARIABLE));
    free(out);
}

static bool stand_alone(const struct arguments *arguments) {
    arguments_export(arguments);
    unsetenv(RUN_VARIABLE);
    if (!arguments->options.out)
        return true;
    char *out = out_folder_make(arguments->options.out);
    if (!out)
        return false;
    set_variable(OUT_VARIABLE, out);
    bool marked = mark_launch(out, NULL);
    if (!marked)
        say("cannot write in the folder %s: %s", out, strerror(errno));
    free(out);
    return marked;
}

/* Unknown variables are left to the library, which warns once for the job and not for each rank. */
int command_exec(const struct arguments *arguments) {
    struct suppressions suppressions;
    if (!preload_install() ||
        !suppressions_load_for_job(&suppressions, arguments->options.suppressions))
        return STATUS_USAGE;
    suppressions_free(&suppressions);
    if (variable(RUN_VARIABLE) && variable(RUN_OUT_VARIABLE))
        join_run(arguments);
    else if (!stand_alone(arguments))
        return STATUS_USAGE;
    char *process = formatted("%d", (int)getpid());
    set_variable(PROCESS_VARIABLE, process);
    free(process);
    execvp(arguments->operands[0], arguments->operands);
    return cannot_execute(arguments->operands[0], errno);
}
