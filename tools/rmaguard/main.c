/* Chooses the subcommand, and prints the help. */
#include "commands.h"
#include "common/test_commands.h"
#include "launch/agent.h"
#include "launch/ctest.h"
#include "os/stderr.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct command {
    const char *name;
    enum command_kind kind;
    int (*carry_out)(const struct arguments *);
    const char *operands;
    const char *help;
};

static const struct command commands[] = {
    {"run", LAUNCHES, command_run, "[--] LAUNCHER [ARGUMENT...]",
     "Around the launcher: one merged report on stderr, and one exit status."},
    {"exec", LAUNCHES, command_exec, "[--] PROGRAM [ARGUMENT...]",
     "Inside the launcher, once for each rank."},
    {"report", REPORTS, command_report, "DIR...",
     "Prints the latest run that --out kept in each DIR, as one report on stdout."},
    {"doctor", EXAMINES, command_doctor, "[--] LAUNCHER [ARGUMENT...]",
     "Tests the launcher's MPI library itself, and says what to do about its faults."},
};

static void print_usage(const struct command *command) {
    printf("rmaguard %s [FLAG...] %s\n    %s\n", command->name, command->operands, command->help);
}

#define EXPLAIN_USAGE "rmaguard explain [RULE]"

static void print_explain_usage(void) {
    puts(EXPLAIN_USAGE
         "\n    Explains a rule, with a wrong and a right example; or lists all rules.");
}

static bool asks_for_help(const char *word) {
    return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static void print_help(void) {
    puts("Checks and repairs MPI one-sided communication in unmodified programs.\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        print_usage(&commands[i]);
    print_explain_usage();
    puts("rmaguard --help | --version\n\nFlags of run and exec, which override the [variables]:");
    arguments_print_help(stdout, LAUNCHES);
    puts("\nFlags of report:");
    arguments_print_help(stdout, REPORTS);
    puts("\nFlags of doctor:");
    arguments_print_help(stdout, EXAMINES);
    printf("\nExit status: the job's own, or\n"
           "  %d  an error was found, with --enforce or --halt; or a deadlock; or a probe failed\n"
           "  %d  not every process was checked, with --enforce; or a probe did not finish\n"
           "  %2d  wrong use\n\n"
           "Example: rmaguard run --enforce -- mpiexec -n 4 ./app\n",
           STATUS_ERRORS, STATUS_UNCHECKED, STATUS_USAGE);
}

static int run_parsed(const struct command *command, const struct arguments *arguments) {
    if (arguments->help) {
        print_usage(command);
        putchar('\n');
        arguments_print_help(stdout, command->kind);
        return 0;
    }
    if (!arguments->operands[0]) {
        say("usage: rmaguard %s [FLAG...] %s", command->name, command->operands);
        return STATUS_USAGE;
    }
    return command->carry_out(arguments);
}

static int carry_out(const struct command *command, int argc, char **argv) {
    struct arguments arguments;
    bool is_understood = arguments_parse(&arguments, command->kind, argc, argv);
    int status = is_understood ? run_parsed(command, &arguments) : STATUS_USAGE;
    arguments_free(&arguments);
    return status;
}

/* `explain` has no flags, and reads no variables. */
static int explain(char **operands) {
    if (operands[0] && asks_for_help(operands[0])) {
        print_explain_usage();
        return 0;
    }
    if (operands[0] && (operands[0][0] == '-' || operands[1])) {
        say("usage: " EXPLAIN_USAGE);
        return STATUS_USAGE;
    }
    return command_explain(operands[0]);
}

static int dispatch(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(name, commands[i].name) == 0)
            return carry_out(&commands[i], argc - 1, argv + 1);
    if (strcmp(name, "explain") == 0)
        return explain(argv + 2);
    if (strcmp(name, AGENT_COMMAND) == 0 && argc > 3)
        return agent_main(argv[2], argv + 3);
    if (strcmp(name, RETUNE_COMMAND) == 0 && argc > 3)
        return agent_retune(argv[2], argv + 3);
    if (strcmp(name, LIST_TESTS_COMMAND) == 0 && argc > 3) {
        ctest_list_tests(argv[2], argv + 3);
        return 0;
    }
    if (asks_for_help(name)) {
        print_help();
        return 0;
    }
    if (strcmp(name, "--version") == 0) {
        puts("rmaguard " RMAGUARD_VERSION);
        return 0;
    }
    const char *choices = "use run, exec, report, explain, doctor, --help or --version";
    if (*name)
        say("unknown command '%s': %s", name, choices);
    else
        say("a command is missing: %s", choices);
    return STATUS_USAGE;
}

int main(int argc, char **argv) {
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    say("cannot write to stdout: %s", strerror(errno));
    return STATUS_USAGE;
}
