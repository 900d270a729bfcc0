#include "checker/deadlock/stuck_folder.h"

#include "os/clock.h"
#include "os/stderr.h"
#include "util/arithmetic.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOTICE "notice"
#define FIRST_DELAY (10 * SECOND)
/* A confirmation round must last long enough for every host to hear of it. */
#define LONGEST_PAUSE (16 * SECOND)

enum { MOST_DOUBLINGS = 4 };

static char folder[PATH_MAX];
static char own_name[16];
static uint64_t submitted; /* the checksum of our file, or 0 */
static bool is_coordinator;

/* A proof should come well before the stall time's message that there is none. */
static uint64_t delay_of(const struct host_wait *wait) {
    uint64_t third = (uint64_t)wait->stall_time * SECOND / 3;
    return (third ? smaller(third, FIRST_DELAY) : FIRST_DELAY)
           << smaller(wait->earlier_visits, MOST_DOUBLINGS);
}

bool folder_visit_is_due(struct folder_schedule *schedule, const struct host_wait *wait,
                         uint64_t now) {
    bool is_first = !schedule->next_ns && now - wait->since_ns >= delay_of(wait);
    if (is_first || wait->is_urgent || wait->is_idle != schedule->was_idle)
        *schedule = (struct folder_schedule){now, now, wait->is_idle};
    if (!schedule->next_ns || now < schedule->next_ns)
        return false;
    schedule->next_ns = now + smaller((now - schedule->urgent_ns) / 2, LONGEST_PAUSE);
    return true;
}

void stuck_folder_choose(const char *parent, const char *job_id, int rank) {
    char here[PATH_MAX] = "";
    bool is_relative = !parent || parent[0] != '/';
    if ((is_relative && !getcwd(here, sizeof here)) ||
        snprintf(folder, sizeof folder, "%s%s%s/.rmaguard-stuck-%s", here,
                 is_relative && parent ? "/" : "", parent ? parent : "",
                 job_id) >= (int)sizeof folder)
        folder[0] = '\0';
    snprintf(own_name, sizeof own_name, "%d", rank);
}

static const char *path_of(const char *name) {
    static char path[PATH_MAX + NAME_MAX + 2];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return folder[0] ? path : "";
}

/* A checksum ends each file. Files are rewritten in place, because NFS shows that at the next open,
 * where it may go on showing a file that another has replaced. */
static uint64_t checksum_of(const char *bytes, size_t size) {
    uint64_t checksum = size;
    for (size_t at = 0; at + sizeof checksum <= size; at += sizeof checksum) {
        uint64_t word = 0;
        memcpy(&word, bytes + at, sizeof word);
        checksum = hash_mix(checksum, word);
    }
    return checksum | 1;
}

static bool write_checked(const char *name, const char *bytes, size_t size) {
    uint64_t checksum = checksum_of(bytes, size);
    int fd = open(path_of(name), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    bool written =
        write_all(fd, bytes, size) && write_all(fd, (const char *)&checksum, sizeof checksum);
    return close(fd) == 0 && written;
}

/* The file's bytes, from malloc. NULL if it is absent, or being written. */
static char *read_checked(const char *name, size_t *size) {
    int fd = open(path_of(name), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    uint64_t checksum = 0;
    char *bytes = NULL;
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_size >= (off_t)sizeof checksum)
        bytes = malloc((size_t)status.st_size);
    if (bytes && read(fd, bytes, (size_t)status.st_size) == status.st_size) {
        *size = (size_t)status.st_size - sizeof checksum;
        memcpy(&checksum, bytes + *size, sizeof checksum);
    }
    if (fd >= 0)
        close(fd);
    if (checksum && checksum == checksum_of(bytes, *size))
        return bytes;
    free(bytes);
    return NULL;
}

bool stuck_folder_submit(const struct global_snapshot *host_snapshots, bool may_create) {
    struct stat status;
    if (!submitted && may_create)
        mkdir(folder, 0700);
    if (!submitted && (lstat(folder, &status) != 0 || !S_ISDIR(status.st_mode)))
        return false;
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    FOR_EACH_STATE (state, host_snapshots)
        if (out)
            fwrite(state->snapshot, 1, state->snapshot->size, out);
    if (out && fclose(out) == 0 && checksum_of(bytes, size) != submitted) {
        submitted = checksum_of(bytes, size);
        if (!write_checked(own_name, bytes, size))
            stuck_folder_leave();
    }
    free(bytes);
    return submitted;
}

void stuck_folder_leave(void) {
    if (!submitted)
        return;
    if (is_coordinator)
        unlink(path_of(NOTICE));
    unlink(path_of(own_name));
    rmdir(folder);
    submitted = 0;
    is_coordinator = false;
}

bool stuck_folder_coordinate(void) {
    int fd =
        is_coordinator ? -1 : open(path_of(NOTICE), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0) {
        close(fd);
        is_coordinator = true;
    }
    return is_coordinator;
}

static DIR *open_listing(void) {
    return submitted ? opendir(folder) : NULL;
}

/* The name of the next other host's file, or NULL. */
static const char *next_other(DIR *listing) {
    for (const struct dirent *file = NULL; listing && (file = readdir(listing));)
        if (isdigit((unsigned char)file->d_name[0]) && strcmp(file->d_name, own_name) != 0)
            return file->d_name;
    return NULL;
}

bool stuck_folder_has_others(void) {
    DIR *listing = open_listing();
    bool has_others = next_other(listing);
    if (listing)
        closedir(listing);
    return has_others;
}

void stuck_folder_gather(struct global_snapshot *snapshots, size_t most_hosts) {
    DIR *listing = open_listing();
    for (const char *name = NULL; most_hosts-- > 0 && (name = next_other(listing));) {
        size_t size = 0;
        char *bytes = read_checked(name, &size);
        for (size_t at = 0; bytes && size - at >= sizeof(struct snapshot);) {
            const struct snapshot *snapshot = (const void *)(bytes + at);
            if (snapshot->size < sizeof *snapshot || snapshot->size > size - at)
                break;
            global_snapshot_add(snapshots, snapshot);
            at += snapshot->size;
        }
        free(bytes);
    }
    if (listing)
        closedir(listing);
}

void stuck_folder_post(struct notice notice) {
    if (is_coordinator)
        write_checked(NOTICE, (const char *)&notice, sizeof notice);
}

struct notice stuck_folder_notice(void) {
    struct notice notice = {0};
    size_t size = 0;
    char *bytes = read_checked(NOTICE, &size);
    if (bytes && size == sizeof notice)
        memcpy(&notice, bytes, size);
    free(bytes);
    return notice;
}

void stuck_folder_remove(void) {
    DIR *listing = open_listing();
    for (const struct dirent *file = NULL; listing && (file = readdir(listing));)
        unlinkat(dirfd(listing), file->d_name, 0);
    if (listing)
        closedir(listing);
    stuck_folder_leave();
}
