#include "launch/launcher_flags.h"

#include "allocate.h"
#include "launch/agent.h"
#include "launch/environment.h"
#include "launch/preload.h"

#include <stdlib.h>
#include <string.h>

#define PRELOAD "LD_PRELOAD"

struct amendment {
    char **words;
    size_t count;
    const char *agent;
    bool launcher_seen;
    bool preload_given; /* by the user's own -genv */
    size_t withheld_at; /* where a flag keeps the environment from the ranks; 0 if none does */
};

bool is_launcher(const char *word) {
    static const char *const stems[] = {"mpiexec", "mpirun", "orterun", "prterun"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strncmp(basename(word), stems[i], strlen(stems[i])) == 0)
            return true;
    return false;
}

bool is_flag(const char *word, const char *name) {
    return word[0] == '-' && strcmp(word + (word[1] == '-' ? 2 : 1), name) == 0;
}

/* `names` is separated by spaces. */
static bool is_one_of(const char *word, const char *names) {
    char *copy = copy_of(names);
    char *rest = NULL;
    const char *name = strtok_r(copy, " ", &rest);
    while (name && !is_flag(word, name))
        name = strtok_r(NULL, " ", &rest);
    bool found = name;
    free(copy);
    return found;
}

#define MCA_FLAGS "mca gmca omca prtemca gprtemca pmixmca gpmixmca"
#define BARE_FLAGS                                                                                 \
    "genvnone envnone genvall envall l prepend-rank print-all-exitcodes v verbose q quiet "        \
    "oversubscribe allow-run-as-root tag-output report-bindings use-hwthread-cpus"

/* How many of the following words belong to this flag. For one that we do not know, one is a guess:
 * if it is wrong, we look through the program's first arguments for flags that they hardly hold. */
static size_t values_of(char **flag) {
    if (!flag[1] || is_one_of(flag[0], BARE_FLAGS))
        return 0;
    if (flag[2] && (is_one_of(flag[0], MCA_FLAGS) ||
                    (is_one_of(flag[0], "genv env") && !strchr(flag[1], '='))))
        return 2;
    return flag[1][0] != '-';
}

/* Takes over `word`. */
static void insert(struct amendment *amendment, size_t at, char *word) {
    char **words = checked(reallocarray(amendment->words, amendment->count + 2, sizeof *words));
    memmove(words + at + 1, words + at, (amendment->count - at) * sizeof *words);
    words[at] = word;
    words[++amendment->count] = NULL;
    amendment->words = words;
}

static void replace(char **word, char *new_word) {
    free(*word);
    *word = new_word;
}

/* Hydra takes both `-genv NAME VALUE` and `-genv NAME=VALUE`. */
static bool amend_preload(char **flag, size_t values) {
    if (values == 2 && strcmp(flag[1], PRELOAD) == 0) {
        replace(&flag[2], preload_list(flag[2]));
        return true;
    }
    if (values != 1 || strncmp(flag[1], PRELOAD "=", strlen(PRELOAD "=")) != 0)
        return false;
    char *list = preload_list(flag[1] + strlen(PRELOAD "="));
    replace(&flag[1], formatted(PRELOAD "=%s", list));
    free(list);
    return true;
}

/* Returns the number of values that the flag has. */
static size_t amend_flag(struct amendment *amendment, size_t at) {
    char **flag = amendment->words + at;
    if (amendment->launcher_seen && is_flag(flag[0], "ilp64")) {
        /* All that Intel's launcher does for it is to replace the preloads by this one. */
        replace(flag, copy_of("-genv"));
        insert(amendment, at + 1, copy_of(PRELOAD "=libmpi_ilp64.so"));
        flag = amendment->words + at;
    }
    size_t values = values_of(flag);
    if (is_flag(flag[0], "genv")) {
        amendment->preload_given |= amend_preload(flag, values);
    } else if (is_flag(flag[0], "env")) {
        amend_preload(flag, values);
    } else if (is_one_of(flag[0], "genvnone genvlist") ||
               (amendment->launcher_seen && is_one_of(flag[0], "envnone envlist"))) {
        if (!amendment->withheld_at)
            amendment->withheld_at = at;
    } else if (amendment->agent && values == 2 && is_one_of(flag[0], MCA_FLAGS) &&
               agent_is_parameter(flag[1])) {
        replace(&flag[2], formatted("%s %s", amendment->agent, flag[2]));
    }
    return values;
}

static void pass_variable(struct amendment *amendment, const char *name) {
    if (!variable(name))
        return;
    insert(amendment, amendment->withheld_at++, copy_of("-genv"));
    insert(amendment, amendment->withheld_at++, copy_of(name));
    insert(amendment, amendment->withheld_at++, copy_of(variable(name)));
}

static void pass_our_variables(struct amendment *amendment) {
    if (!amendment->preload_given)
        pass_variable(amendment, PRELOAD);
    for (const char *const *name = preload_companions(); *name; name++)
        pass_variable(amendment, *name);
    for (int i = 0; i < SETTING_COUNT; i++)
        pass_variable(amendment, setting_name(i));
}

char **launcher_flags_amend(char **command, const char *agent) {
    struct amendment amendment = {.agent = agent};
    for (char **word = command; *word; word++)
        insert(&amendment, amendment.count, copy_of(*word));

    /* Words before a launcher count too: they may be for a script that passes them on to one. */
    bool in_program = false;
    for (size_t at = 0; at < amendment.count; at++) {
        const char *word = amendment.words[at];
        if (strcmp(word, ":") == 0)
            in_program = false;
        else if (!amendment.launcher_seen && is_launcher(word))
            amendment.launcher_seen = true;
        else if (word[0] != '-')
            in_program = amendment.launcher_seen;
        else if (!in_program && at > 0) {
            size_t values = amend_flag(&amendment, at);
            at += amendment.launcher_seen ? values : 0;
        }
    }
    if (amendment.withheld_at)
        pass_our_variables(&amendment);
    return amendment.words;
}

void launcher_flags_free(char **command) {
    for (char **word = command; *word; word++)
        free(*word);
    free(command);
}
