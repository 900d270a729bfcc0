#include "journal/out_folder.h"

#include "allocate.h"
#include "os/folder.h"
#include "os/stderr.h"
#include "report/journal.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OPEN_FOLDERS_LIMIT = 8 };

/* Links stay unresolved where possible: what they lead to may have another name on other hosts. */
static char *absolute(const char *path) {
    if (path[0] == '/')
        return copy_of(path);
    char *here = get_current_dir_name();
    char *whole = here ? formatted("%s/%s", here, path) : NULL;
    free(here);
    return whole;
}

char *out_folder_make(const char *path) {
    char *out = make_folders(path) ? absolute(path) : NULL;
    if (!out)
        say("cannot create the folder %s: %s", path, strerror(errno));
    return out;
}

char *out_folder_make_temporary(void) {
    char name[] = JOURNAL_TEMPORARY_PREFIX "XXXXXX";
    char *out = mkdtemp(name) ? absolute(name) : NULL;
    if (!out)
        say("cannot create a folder for the journals in the working directory: %s; "
            "name one that every host can write with --out",
            strerror(errno));
    return out;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *position) {
    (void)status, (void)type, (void)position;
    return remove(path) == 0 || errno == ENOENT ? 0 : -1;
}

void out_folder_remove(const char *out) {
    if (nftw(out, remove_one, OPEN_FOLDERS_LIMIT, FTW_DEPTH | FTW_PHYS | FTW_MOUNT) != 0 &&
        errno != ENOENT)
        say("warning: cannot remove %s: %s", out, strerror(errno));
}

char *out_folder_run_path(const char *out, const char *run) {
    return formatted("%s/" JOURNAL_RUN_PREFIX "%s", out, run);
}

/* The id in a name of the form PREFIX + id, or NULL. The user's own run-64 is not one, nor is a
 * run's archive. */
static const char *id_in(const char *name, const char *prefix) {
    if (strncmp(name, prefix, strlen(prefix)) != 0 || strchr(name, '.'))
        return NULL;
    const char *id = name + strlen(prefix);
    const char *c = id;
    for (const char *shape = "00000000-000000-000000-"; *shape; shape++, c++)
        if (*shape == '0' ? !isdigit((unsigned char)*c) : *c != *shape)
            return NULL;
    return id;
}

static const char *next_id(DIR *listing, const char *prefix) {
    for (struct dirent *file = readdir(listing); file; file = readdir(listing)) {
        const char *id = id_in(file->d_name, prefix);
        if (id)
            return id;
    }
    return NULL;
}

static int is_run(const struct dirent *file) {
    return id_in(file->d_name, JOURNAL_RUN_PREFIX) != NULL;
}

char **out_folder_runs(const char *out) {
    struct dirent **files = NULL;
    int count = scandir(out, &files, is_run, alphasort);
    if (count < 0)
        return NULL;
    char **runs = allocate((size_t)count + 1, sizeof *runs);
    for (int i = 0; i < count; i++) {
        runs[i] = copy_of(files[i]->d_name + strlen(JOURNAL_RUN_PREFIX));
        free(files[i]);
    }
    free(files);
    return runs;
}

char *out_folder_mark_launch(const char *out, const char *run) {
    /* The run's id leads, so that runs that share a folder can tell their markers apart. The pid
     * keeps apart ranks that start in the same microsecond. */
    char *id = formatted("%s%s%s-%d", run ? run : "", run ? "-" : "", journal_new_id().text,
                         (int)getpid());
    char *path = formatted("%s/" JOURNAL_LAUNCH_PREFIX "%s", out, id);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    free(path);
    if (fd < 0) {
        free(id);
        return NULL;
    }
    close(fd);
    return id;
}

static size_t count_launches(const char *out, const char *run, bool later_ones_too) {
    DIR *listing = opendir(out);
    if (!listing)
        return 0;
    size_t count = 0;
    const char *id = NULL;
    while ((id = next_id(listing, JOURNAL_LAUNCH_PREFIX))) {
        int order = strncmp(id, run, strlen(run));
        count += order == 0 || (later_ones_too && order > 0);
    }
    closedir(listing);
    return count;
}

size_t out_folder_launches_in(const char *out, const char *run) {
    return count_launches(out, run, false);
}

size_t out_folder_launches_since(const char *out, const char *run) {
    return count_launches(out, run, true);
}

size_t out_folder_launches_beside(const char *folder) {
    char *out = realpath(folder, NULL);
    if (!out)
        return 0;
    char *slash = strrchr(out, '/');
    const char *run = id_in(slash + 1, JOURNAL_RUN_PREFIX);
    *slash = '\0';
    size_t count = run ? out_folder_launches_in(*out ? out : "/", run) : 0;
    free(out);
    return count;
}
