#include "processes.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

pid_t parent_of(pid_t process) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", process);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    /* "PID (NAME) STATE PARENT ...", where the name may hold anything. */
    const char *tail = strrchr(text, ')');
    size_t skipped = strlen(") S ");
    return tail && strlen(tail) > skipped ? (pid_t)strtol(tail + skipped, NULL, 10) : 0;
}

/* A child's id cannot pass to another process before we reap it, so no other process is hit. */
static int kill_children(void) {
    DIR *folder = opendir("/proc");
    if (!folder)
        return 0;
    int killed = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (process > 0 && parent_of(process) == getpid() && kill(process, SIGKILL) == 0)
            killed++;
    }
    closedir(folder);
    return killed;
}

void kill_descendants(void) {
    for (int killed; (killed = kill_children()) > 0;)
        while (killed-- > 0)
            wait(NULL);
}
