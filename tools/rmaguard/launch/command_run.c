/* `rmaguard run`: starts a job with the preload, and reports on it. */
#include "commands.h"
#include "formats/text.h"
#include "journal/out_folder.h"
#include "journal/presentation.h"
#include "journal/reader.h"
#include "journal/suppress.h"
#include "journal/symbolise.h"
#include "journal/verdict.h"
#include "launch/agent.h"
#include "launch/child.h"
#include "launch/environment.h"
#include "launch/launcher_flags.h"
#include "launch/preload.h"
#include "os/stderr.h"
#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* A short job gets one report at its end. A longer one is looked at ever less often, and never for
 * more than a small share of the time, however many journals it has. */
static const double first_look_s = 3;
static const double shortest_pause_s = 1;
static const double longest_pause_s = 15;
static const double pause_growth = 1.5;
static const double pause_per_second_of_reading = 50;

struct run {
    const struct options *options;
    struct journal_id id;
    char *out;
    char *folder;
    struct suppressions suppressions;
    bool agent_is_set;
    struct text_report report;
};

static void show_findings_so_far(struct run *run) {
    struct results results = {0};
    journals_read(&results, run->folder);
    results_suppress(&results, &run->suppressions);
    results_sort(&results);
    results_present(&results, run->options);
    print_new_findings(&run->report, &results);
    results_free(&results);
}

/* Returns the job's status. */
static int monitor(struct run *run, pid_t child) {
    int status = 0;
    uint64_t extent_seen = 0;
    double pause = shortest_pause_s;
    double wait = first_look_s;
    while (!child_wait(child, wait, &status)) {
        double start = monotonic_seconds();
        uint64_t extent = journals_extent(run->folder);
        if (extent != extent_seen)
            show_findings_so_far(run);
        extent_seen = extent;
        double cost = monotonic_seconds() - start;
        wait = MAX(pause, cost * pause_per_second_of_reading);
        pause = MIN(pause * pause_growth, longest_pause_s);
    }
    return status;
}

static int conclude(struct run *run, int job_status) {
    struct results results = {.required = run->options->checks};
    if (!journals_read(&results, run->folder))
        say("cannot read %s: %s", run->folder, strerror(errno));
    results.unanswered_launches = out_folder_launches_in(run->out, run->id.text);
    results_suppress(&results, &run->suppressions);
    results_sort(&results);
    results_present(&results, run->options);
    results_conclude(&results);
    if (results.coverage == COVERAGE_UNCHECKED && !run->agent_is_set)
        say("Open MPI cannot start rmaguard on other hosts from a path with a space or a shell's "
            "special character; if ranks there went unchecked, move rmaguard");
    symbolise_crashes(&results);
    print_conclusion(&run->report, &results);
    int status = has_deadlock(&results) ? run->options->error_exitcode
                                        : verdict(&results, run->options, job_status);
    results_free(&results);
    return status;
}

static int launch(struct run *run, char **typed) {
    char *spare = formatted("%s/" JOURNAL_SPARE_MARK, run->folder);
    int file = -1;
    if (mkdir(run->folder, 0777) != 0 || (file = creat(spare, 0666)) < 0) {
        say("cannot write in the folder %s: %s", run->out, strerror(errno));
        free(spare);
        return STATUS_USAGE;
    }
    close(file);
    char *own = own_path();
    set_variable(COMMAND_VARIABLE, checked(own));
    free(own);
    set_variable(OUT_VARIABLE, run->out);
    set_variable(RUN_OUT_VARIABLE, run->out);
    set_variable(RUN_VARIABLE, run->id.text);
    unsetenv(LAUNCHER_VARIABLE);
    char *agent = agent_install(typed);
    run->agent_is_set = agent != NULL;
    char **command = launcher_flags_amend(typed, agent);
    free(agent);

    int status = 0;
    pid_t child = child_start(command, &status);
    launcher_flags_free(command);
    if (child >= 0)
        status = monitor(run, child);
    unlink(spare);
    free(spare);
    char *tests = formatted("%s/" JOURNAL_TESTS_FOLDER, run->folder);
    out_folder_remove(tests);
    free(tests);
    return child < 0 ? status : conclude(run, status);
}

/* A run inside another inherits its folder. There it would be the latest, and `report` would show
 * the last test alone in place of the whole. */
static char *make_out_folder(const char *path) {
    if (!path)
        return out_folder_make_temporary();
    const char *outer = variable(RUN_VARIABLE);
    char *inner = outer ? out_folder_run_path(path, outer) : NULL;
    bool is_shared = inner && access(inner, F_OK) == 0;
    if (is_shared)
        append(&inner, "/" JOURNAL_INNER_FOLDER);
    char *out = out_folder_make(is_shared ? inner : path);
    free(inner);
    return out;
}

int command_run(const struct arguments *arguments) {
    const struct options *options = &arguments->options;
    static char buffer[1 << 16];
    setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
    options_warn_of_unknown_variables();
    struct suppressions suppressions;
    if (!preload_install() || !suppressions_load_for_job(&suppressions, options->suppressions))
        return STATUS_USAGE;
    child_hold_signals();
    struct run run = {
        .options = options,
        .suppressions = suppressions,
        .id = journal_new_id(),
        .out = make_out_folder(options->out),
        .report = {.out = stderr, .verbose = options->verbose},
    };
    if (!run.out)
        return STATUS_USAGE;
    run.folder = out_folder_run_path(run.out, run.id.text);
    arguments_export(arguments);
    int status = launch(&run, arguments->operands);
    if (!options->out)
        out_folder_remove(run.out);
    suppressions_free(&run.suppressions);
    free(run.folder);
    free(run.out);
    return status;
}
