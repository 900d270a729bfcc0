/* The settings, and the one table from which flags, variables and help are derived. */
#pragma once

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum check_level { CHECKS_OFF, CHECKS_RULES, CHECKS_RACES, CHECKS_MEMORY, CHECK_LEVELS };

/* Bit i is called fixup_names[i]. */
enum fixup {
    FIXUP_LOCKS = 1,
    FIXUP_SHARED = 2,
    FIXUP_LIBRARY = 4,
    FIXUP_ALLOCATE = 8,
    FIXUPS_ALL = 15
};
enum { FIXUP_KINDS = 4 };

enum exit_status { STATUS_USAGE = 2, STATUS_ERRORS = 66, STATUS_UNCHECKED = 67 };

extern const char *const check_level_names[CHECK_LEVELS];
extern const char *const fixup_names[FIXUP_KINDS];

enum choice { NOT_CHOSEN, CHOSEN_OFF, CHOSEN_ON };

enum stop_action { STOP_NEVER, STOP_TRAP, STOP_ABORT, STOP_WAIT };

struct options {
    enum check_level checks;
    unsigned fixups;
    bool enforce;
    bool strict; /* warnings count as errors do */
    bool halt;
    enum stop_action stop;
    bool verbose;
    bool profile;
    bool all_ranks; /* the user's word that every rank has the preload */
    bool ends_deadlocks;
    enum choice signal_choice;
    bool signals; /* whether handlers may be installed; set by options_validate */
    int error_exitcode;
    int stall_time;           /* in seconds; 0: never tell */
    int race_memory;          /* in MiB */
    int sample;               /* in percent; negative unless it is given */
    const char *out;          /* NULL: no journal */
    const char *suppressions; /* NULL: none */
    const char *severity;     /* as typed, or NULL; so are the next two */
    const char *wrappers;
    const char *test;
};

#define OUT_VARIABLE "RMAGUARD_OUT"
#define TEST_VARIABLE "RMAGUARD_TEST"
#define SUPPRESSIONS_VARIABLE "RMAGUARD_SUPPRESSIONS"

/* Set by the command for the library, not by users. */
#define RUN_VARIABLE "RMAGUARD_RUN" /* the run that `rmaguard run` will report on */
#define RUN_OUT_VARIABLE                                                                           \
    "RMAGUARD_RUN_OUT" /* its --out, which a script cannot change by accident */
#define LAUNCHER_VARIABLE                                                                          \
    "RMAGUARD_LAUNCHER"                     /* no further mark is to be left; users set it too     \
                                             */
#define PROCESS_VARIABLE "RMAGUARD_PROCESS" /* the process that `rmaguard exec` became */
#define LAUNCH_VARIABLE "RMAGUARD_LAUNCH"   /* the marker that `rmaguard exec` left */
#define MARK_VARIABLE "RMAGUARD_MARK"       /* a mark for a launcher that may not get the preload */
#define COMMAND_VARIABLE "RMAGUARD_COMMAND" /* the path of `rmaguard` itself */
#define AGENT_VARIABLE "RMAGUARD_AGENT"     /* asks for `rmaguard agent` */

#define LAUNCHER_HAS_MARK "marked" /* the value of LAUNCHER_VARIABLE once there is a mark */

#define AGENT_COMMAND "agent"
#define RETUNE_COMMAND "retune"
#define AGENT_CARRIER "/usr/bin/env"

/* Hydra and Open MPI may pass on none of our variables, but always their own. */
static inline bool is_behind_launcher(void) {
    return getenv(LAUNCHER_VARIABLE) || getenv("MPI_LOCALRANKID") || getenv("OMPI_COMM_WORLD_SIZE");
}

/* Whether this process belongs to a job whose launcher has left a mark in the run's folder. */
static inline bool is_in_marked_job(void) {
    const char *state = getenv(LAUNCHER_VARIABLE);
    return state ? strcmp(state, LAUNCHER_HAS_MARK) == 0 : is_behind_launcher();
}

struct option_spec {
    const char *flag; /* without the dashes */
    const char *variable;
    const char *argument; /* its name in the help; NULL for a switch */
    const struct option_kind *kind;
    size_t field; /* offset in struct options */
    const char *help;
};

enum { OPTION_COUNT = 20 };
extern const struct option_spec option_specs[OPTION_COUNT];

/* Why a setting was refused, ready to print. */
struct option_error {
    char text[512];
};

struct options options_default(void);

/* `source` is what the user typed: the flag or the variable. A text is borrowed, not copied. */
bool options_set(struct options *options, const struct option_spec *spec, const char *value,
                 const char *source, struct option_error *error);

/* An empty variable counts as unset. Inside a run, `out` is always that of the run. */
bool options_read_environment(struct options *options, struct option_error *error);

/* Adds what the settings imply, and refuses those that contradict each other. */
bool options_validate(struct options *options, struct option_error *error);

/* Warns on stderr of each RMAGUARD_* variable that means nothing, with the nearest name. */
void options_warn_of_unknown_variables(void);
