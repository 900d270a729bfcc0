#include "launch/ctest.h"

#include "allocate.h"
#include "common/test_commands.h"
#include "os/folder.h"

#include <fcntl.h>
#include <jansson.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only these say where the tests are. Others, such as -S, would do their work twice. */
static size_t locating_words(char *const *word) {
    static const char *const flags[] = {"--test-dir", "--preset", "--build-config", "-C"};
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (strncmp(*word, flags[i], strlen(flags[i])) == 0)
            return !(*word)[strlen(flags[i])] && word[1] ? 2 : 1;
    return 0;
}

/* NULL if ctest gives no list. */
static json_t *ask_ctest(char *const *command) {
    size_t count = 1;
    while (command[count])
        count++;
    char **words = allocate(count + 2, sizeof *words);
    char **end = words;
    *end++ = command[0];
    *end++ = (char *)"--show-only=json-v1";
    for (size_t i = 1, taken = 0; i < count; i += taken ? taken : 1)
        end = mempcpy(end, &command[i], (taken = locating_words(&command[i])) * sizeof *end);

    json_t *list = NULL;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) == 0) {
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
        pid_t child = 0;
        bool has_started = posix_spawnp(&child, words[0], &actions, NULL, words, environ) == 0;
        posix_spawn_file_actions_destroy(&actions);
        close(ends[1]);
        FILE *output = checked(fdopen(ends[0], "r"));
        for (int byte = 0; (byte = getc(output)) != EOF && !(byte == '{' && ungetc(byte, output));)
            continue; /* --test-dir may print a line first. */
        list = json_loadf(output, JSON_DISABLE_EOF_CHECK, NULL);
        fclose(output);
        if (has_started)
            waitpid(child, NULL, 0);
    }
    free(words);
    return list;
}

/* Tests with one command cannot be told apart, and share a file. */
static void list_test(const char *folder, const json_t *test) {
    const json_t *command = json_object_get(test, "command");
    const char *name = json_string_value(json_object_get(test, "name"));
    uint64_t hash = 0;
    for (size_t i = 0; i < json_array_size(command); i++)
        hash = hash_text(hash, json_string_value(json_array_get(command, i)));
    char *path = formatted("%s/%s", folder, test_command_file(hash).name);
    FILE *file = name ? fopen(path, "ae") : NULL;
    if (file) {
        fprintf(file, "%s%s", ftell(file) > 0 ? " or " : "", name);
        fclose(file);
    }
    free(path);
}

void ctest_list_tests(char *folder, char *const *command) {
    json_t *list = make_folders(folder) ? ask_ctest(command) : NULL;
    const json_t *tests = json_object_get(list, "tests");
    for (size_t i = 0; i < json_array_size(tests); i++)
        list_test(folder, json_array_get(tests, i));
    json_decref(list);
}
