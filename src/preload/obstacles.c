#include "preload/obstacles.h"

#include "os/modules.h"
#include "preload/launchers.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#define BLANKS " \t\"'"
#define SEPARATORS ";&|(`\n" /* after which a shell expects a command */

enum { LONGEST_WORD = 63, LONGEST_PATH = 1024 };

/* Programs whose arguments are flags, perhaps a host, and then a command. */
static const struct relay {
    const char *name;
    const char *valued_flags;
    const char *idle_flags; /* with which it needs no command, and reads none from stdin */
    bool takes_host;
} relays[] = {
    {"ssh", "BbcDEeFIiJLlmOoPpQRSWw", "GNOQsVW", true},
    {"rsh", "lt", "", true},
    {"sudo", "CDghpRrTtUu", "KlVv", false},
    {"doas", "aCu", "L", false},
    {"pdsh", "fgltuRwx", "V", false},
};

/* Any other command may be a script or a program that starts a job. */
static bool is_harmless(const char *name) {
    static const char names[] =
        " [ apt apt-get cat cd chgrp chmod chown cp cpupower date df dmesg dnf dpkg du echo exit"
        " free git git-receive-pack git-upload-pack grep head hostname id ip kill killall ldconfig"
        " ln ls lscpu mkdir modprobe mount mv nproc nvidia-smi pgrep pkill printf ps pwd rm rmdir"
        " rsync scp service sleep sort stat sync sysctl systemctl tail tar tee test touch true"
        " ulimit umount uname uptime wc which whoami yum zypper ";
    size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

/* Arguments, read as the words of a line of shell code. */
struct words {
    char *const *arguments;
    const char *rest;
    bool is_command;
    char word[LONGEST_WORD + 1]; /* without its folder */
};

static bool next_word(struct words *words) {
    words->is_command = !words->rest;
    for (const char *at = words->rest ? words->rest : ""; at;) {
        size_t length = strcspn(at, BLANKS SEPARATORS);
        if (length) {
            const char *slash = memrchr(at, '/', length);
            const char *name = slash ? slash + 1 : at;
            words->rest = at + length;
            *stpncpy(words->word, name, MIN((size_t)(words->rest - name), LONGEST_WORD)) = '\0';
            return true;
        }
        /* The & of 2>&1 separates nothing. */
        words->is_command |=
            *at && strchr(SEPARATORS, *at) && !(*at == '&' && isdigit((unsigned char)at[1]));
        at = *at ? at + 1 : *words->arguments++;
    }
    return false;
}

static bool relays_a_job(const struct relay *relay, char *const *arguments) {
    bool awaits_host = relay->takes_host;
    for (; *arguments && (**arguments == '-' || awaits_host); arguments++) {
        const char *flags = *arguments;
        awaits_host &= *flags == '-';
        if (*flags != '-' || flags[1] == '-')
            continue;
        size_t valued = strcspn(flags, relay->valued_flags);
        size_t idle = strcspn(flags, relay->idle_flags);
        if (flags[idle] && idle <= valued)
            return false;
        arguments += flags[valued] && !flags[valued + 1] && arguments[1];
    }
    for (struct words words = {.arguments = arguments}; next_word(&words);)
        if (words.is_command && !is_harmless(words.word))
            return true;
    return !*arguments && !awaits_host; /* A shell then reads its commands from stdin. */
}

static bool names_a_launcher(char *const *arguments) {
    for (struct words words = {.arguments = arguments}; next_word(&words);)
        if (is_launcher(words.word) || strcmp(words.word, "srun") == 0)
            return true;
    return false;
}

static bool is_static(const char *path) {
    ElfW(Ehdr) header;
    ElfW(Phdr) segment;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool is_so = read(fd, &header, sizeof header) == sizeof header &&
                 memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    for (size_t i = 0; is_so && i < header.e_phnum; i++)
        is_so = pread(fd, &segment, sizeof segment, (off_t)(header.e_phoff + i * sizeof segment)) ==
                    sizeof segment &&
                segment.p_type != PT_INTERP;
    close(fd);
    return is_so;
}

/* Searches as execvp would. NULL if there is none; a caller may try each folder of PATH in turn. */
static const char *find_program(const char *file, char *path) {
    if (strchr(file, '/'))
        return access(file, X_OK) == 0 ? file : NULL;
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin"; *folder;) {
        size_t length = strcspn(folder, ":");
        if (length + strlen(file) + 2 <= LONGEST_PATH) {
            stpcpy(stpcpy(mempcpy(path, folder, length), length ? "/" : ""), file);
            if (access(path, X_OK) == 0)
                return path;
        }
        folder += length + (folder[length] == ':');
    }
    return NULL;
}

bool may_hide_a_job(const char *file, char *const *arguments) {
    static const char *const wrappers[] = {"su",     "runuser",   "pkexec",      "docker",
                                           "podman", "apptainer", "singularity", "kubectl"};
    char room[LONGEST_PATH];
    const char *name = base_name(file);
    for (size_t i = 0; *arguments && i < COUNT_OF(relays); i++)
        if (strcmp(name, relays[i].name) == 0)
            return relays_a_job(&relays[i], arguments + 1) && find_program(file, room);
    const char *path = names_a_launcher(arguments) ? find_program(file, room) : NULL;
    return path && (matches_any(name, wrappers, COUNT_OF(wrappers)) || is_static(path));
}
