/* The hooks may run in a child of vfork, so they build on the stack and change nothing else. */
#include "preload/children.h"

#include "common/options.h"
#include "os/imports.h"
#include "os/modules.h"
#include "preload/launchers.h"
#include "preload/test_names.h"

#include <alloca.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PRELOAD "LD_PRELOAD"

#define EXEC_HOOKS(X)                                                                              \
    X(execve) X(execvpe) X(fexecve) X(execv) X(execvp) X(execl) X(execle) X(execlp)
#define HOOKS(X) EXEC_HOOKS(X) X(posix_spawn) X(posix_spawnp) X(system) X(popen)

enum { HOOKS(HOOK_ID) HOOK_COUNT };
static struct redirection hooks[HOOK_COUNT];

static const char *preload; /* as LD_PRELOAD names it */
static char **settings;     /* the run's, as NAME=VALUE */
static size_t setting_count;

/* `name` may be followed by a value of its own. */
static bool is_variable(const char *entry, const char *name) {
    size_t length = strcspn(name, "=");
    return strncmp(entry, name, length) == 0 && entry[length] == '=';
}

static const char *value_in(char *const *environment, const char *name) {
    for (; environment && *environment; environment++)
        if (is_variable(*environment, name))
            return strchr(*environment, '=') + 1;
    return NULL;
}

static size_t count_of(char *const *list) {
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

static const char *preloads_in(char *const *environment) {
    const char *list = value_in(environment, PRELOAD);
    return list ? list : "";
}

static size_t pointers_for(char *const *environment) {
    return count_of(environment) + setting_count + 4;
}

static size_t room_for(char *const *environment) {
    return pointers_for(environment) * sizeof(char *) + sizeof PRELOAD "=:" + strlen(preload) +
           strlen(preloads_in(environment)) + mark_room() + TEST_ENTRY_SIZE;
}

/* The doctor says that it is a launcher, since its jobs must run on the bare library. `file` is the
 * program to be started, or NULL. */
static char *const *amend(const char *file, char *const *arguments, char *const *environment,
                          char **room) {
    if (value_in(environment, LAUNCHER_VARIABLE))
        return environment;
    const char *preloads = preloads_in(environment);
    bool has_preload = strstr(preloads, base_name(preload));
    bool has_run = value_in(environment, RUN_VARIABLE);
    bool needs_mark = file && arguments && may_hide_a_job(file, arguments);
    char **end = room;
    char *text = (char *)(room + pointers_for(environment));
    if (arguments && !value_in(environment, TEST_VARIABLE) && test_names_find(arguments, text)) {
        *end++ = text;
        text += TEST_ENTRY_SIZE;
    } else if (has_preload && has_run && !needs_mark) {
        return environment;
    }
    if (needs_mark) {
        mark_leave(base_name(file), *end++ = text);
        text += mark_room();
    }
    for (char *const *each = environment; each && *each; each++)
        if ((has_preload || !is_variable(*each, PRELOAD)) &&
            !(needs_mark && is_variable(*each, MARK_VARIABLE)))
            *end++ = *each;
    for (size_t i = 0; !has_run && i < setting_count; i++)
        if (!value_in(environment, settings[i]))
            *end++ = settings[i];
    if (!has_preload) {
        *end++ = text;
        text = stpcpy(stpcpy(text, PRELOAD "="), preload);
        stpcpy(stpcpy(text, *preloads ? ":" : ""), preloads);
    }
    *end = NULL;
    return room;
}

#define AMENDED(file, arguments, environment)                                                      \
    amend(file, arguments, environment, (char **)alloca(room_for(environment)))

static int hook_execve(const char *path, char *const *arguments, char *const *environment) {
    return TYPED_ORIGINAL(execve)(path, arguments, AMENDED(path, arguments, environment));
}

static int hook_execvpe(const char *file, char *const *arguments, char *const *environment) {
    return TYPED_ORIGINAL(execvpe)(file, arguments, AMENDED(file, arguments, environment));
}

static int hook_fexecve(int file, char *const *arguments, char *const *environment) {
    return TYPED_ORIGINAL(fexecve)(file, arguments, AMENDED(arguments[0], arguments, environment));
}

static int hook_execv(const char *path, char *const *arguments) {
    return hook_execve(path, arguments, environ);
}

static int hook_execvp(const char *file, char *const *arguments) {
    return hook_execvpe(file, arguments, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *file, const char *first, va_list rest,
                     bool has_environment) {
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *each = first; each; each = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = (char **)alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(file, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define LIST_HOOK(name, exec, has_environment)                                                     \
    static int hook_##name(const char *file, const char *first, ...) {                             \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, file, first, rest, has_environment);                          \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
LIST_HOOK(execl, hook_execve, false)
LIST_HOOK(execle, hook_execve, true)
LIST_HOOK(execlp, hook_execvpe, false)

#define SPAWN_HOOK(name)                                                                           \
    static int hook_##name(                                                                        \
        pid_t *child, const char *file, const posix_spawn_file_actions_t *actions,                 \
        const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment) {   \
        return TYPED_ORIGINAL(name)(child, file, actions, attributes, arguments,                   \
                                    AMENDED(file, arguments, environment));                        \
    }
SPAWN_HOOK(posix_spawn)
SPAWN_HOOK(posix_spawnp)

/* For system and popen, which take no environment. */
static void amend_own_environment(void) {
    char *const *amended = AMENDED(NULL, NULL, environ);
    if (amended == environ)
        return;
    for (; *amended; amended++) {
        const char *equals = strchr(*amended, '=');
        bool is_new = equals && value_in(environ, *amended) != equals + 1;
        char *name = is_new ? strndup(*amended, (size_t)(equals - *amended)) : NULL;
        if (name)
            setenv(name, equals + 1, true);
        free(name);
    }
}

static int hook_system(const char *command) {
    amend_own_environment();
    return TYPED_ORIGINAL(system)(command);
}

static FILE *hook_popen(const char *command, const char *mode) {
    amend_own_environment();
    return TYPED_ORIGINAL(popen)(command, mode);
}

static struct redirection hooks[HOOK_COUNT] = {HOOKS(HOOK_ENTRY)};

void children_hook_imports(void) {
    static _Atomic uint64_t loads_seen;
    uint64_t loads = modules_ever_loaded();
    if (preload &&
        imports_redirect_in(hooks, HOOK_COUNT, (struct import_scope){.since_loads = loads_seen}))
        loads_seen = loads;
}

void children_follow(void) {
    settings = (char **)calloc(count_of(environ) + 1, sizeof *settings);
    for (char **each = environ; settings && *each; each++)
        if (strncmp(*each, "RMAGUARD_", strlen("RMAGUARD_")) == 0 &&
            (settings[setting_count] = strdup(*each)))
            setting_count++;
    imports_find_originals(hooks, HOOK_COUNT);
    const char *path = module_path((const void *)hooks);
    preload = strchr(path, ' ') ? base_name(path) : path;
    children_hook_imports();
}
