/* Starts a shell in each way that the C library has, with an environment of its own. The shell
 * prints its LD_PRELOAD and whether it belongs to a run. */
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define SHELL "/bin/sh"
#define SCRIPT "echo $LD_PRELOAD ${RMAGUARD_RUN:+of the run}"

enum way {
    EXECVE,
    EXECVPE,
    FEXECVE,
    EXECV,
    EXECVP,
    EXECL,
    EXECLE,
    EXECLP,
    SPAWN,
    SPAWNP,
    SYSTEM,
    POPEN,
    WAYS
};

static int start(enum way way) {
    char *const arguments[] = {(char[]){"sh"}, (char[]){"-c"}, (char[]){SCRIPT}, NULL};
    char *const own[] = {(char[]){"LD_PRELOAD=libm.so.6"}, NULL};
    pid_t child = 0;
    clearenv();
    setenv("LD_PRELOAD", "libm.so.6", 1);
    switch (way) {
    case EXECVE:
        return execve(SHELL, arguments, own);
    case EXECVPE:
        return execvpe(SHELL, arguments, own);
    case FEXECVE:
        return fexecve(open(SHELL, O_RDONLY | O_CLOEXEC), arguments, own);
    case EXECV:
        return execv(SHELL, arguments);
    case EXECVP:
        return execvp(SHELL, arguments);
    case EXECL:
        return execl(SHELL, "sh", "-c", SCRIPT, NULL);
    case EXECLE:
        return execle(SHELL, "sh", "-c", SCRIPT, NULL, own);
    case EXECLP:
        return execlp(SHELL, "sh", "-c", SCRIPT, NULL);
    case SPAWN:
        return posix_spawn(&child, SHELL, NULL, NULL, arguments, own) || wait(NULL) < 0;
    case SPAWNP:
        return posix_spawnp(&child, SHELL, NULL, NULL, arguments, own) || wait(NULL) < 0;
    case SYSTEM:
        return system(SCRIPT); /* NOLINT(cert-env33-c) */
    default:
        return pclose(popen(SCRIPT, "w")); /* NOLINT(cert-env33-c) */
    }
}

int main(void) {
    for (enum way way = 0; way < WAYS; way++) {
        int status = 0;
        if (fork() == 0)
            _exit(start(way));
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    return 0;
}
