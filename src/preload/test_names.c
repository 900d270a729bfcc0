#include "preload/test_names.h"

#include "common/options.h"
#include "common/test_commands.h"
#include "report/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder; /* NULL unless this is CTest */

/* The command is told that it is a launcher, so that the CTest which it starts does not do this
 * again. */
static void list_tests(char *command, int argc, char **argv) {
    char **words = (char **)calloc((size_t)argc + 6, sizeof *words);
    if (!words)
        return;
    char *start[] = {(char *)AGENT_CARRIER, (char *)LAUNCHER_VARIABLE "=1", command,
                     (char *)LIST_TESTS_COMMAND, folder};
    memcpy(mempcpy(words, start, sizeof start), argv, (size_t)argc * sizeof *argv);
    pid_t child = 0;
    if (posix_spawn(&child, words[0], NULL, NULL, words, environ) == 0)
        waitpid(child, NULL, 0);
    free(words);
}

void test_names_start(int argc, char **argv) {
    const char *name = program_invocation_short_name;
    char *command = getenv(COMMAND_VARIABLE);
    if (!command || (strcmp(name, "ctest") != 0 && strcmp(name, "ctest3") != 0))
        return;
    if (asprintf(&folder, "%s/" JOURNAL_RUN_PREFIX "%s/" JOURNAL_TESTS_FOLDER "/%d",
                 getenv(RUN_OUT_VARIABLE), getenv(RUN_VARIABLE), getpid()) < 0)
        folder = NULL;
    else
        list_tests(command, argc, argv);
}

bool test_names_find(char *const *arguments, char entry[TEST_ENTRY_SIZE]) {
    if (!folder)
        return false;
    uint64_t hash = 0;
    for (; *arguments; arguments++)
        hash = hash_text(hash, *arguments);
    const int listing = open(folder, O_PATH | O_CLOEXEC);
    const int file = openat(listing, test_command_file(hash).name, O_RDONLY | O_CLOEXEC);
    char *name = stpcpy(entry, TEST_VARIABLE "=");
    const ssize_t length = read(file, name, TEST_ENTRY_SIZE - sizeof TEST_VARIABLE "=");
    name[length > 0 ? length : 0] = '\0';
    close(file);
    close(listing);
    return length > 0;
}
