#include "report/journal.h"

#include "common/options.h"
#include "os/descriptor.h"
#include "os/folder.h"
#include "os/signal_hold.h"
#include "os/stderr.h"
#include "report/journal_format.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static _Atomic int journal_fd = -1;
static struct file_identity journal_file;
static _Atomic off_t length_before_end;
static char journal_path[PATH_MAX];
static char waiting_path[PATH_MAX + sizeof JOURNAL_WAITING_SUFFIX];
static bool under_run;
static bool is_temporary;

/* A record is built in memory and appended in one write, so that threads' do not mingle. */
struct record {
    FILE *out;
    char *bytes;
    size_t length;
};

/* Nothing may follow a failed write: without its end record the journal reads as incomplete. An
 * end record that was written already is taken back. */
static void abandon(void) {
    int cause = errno;
    if (atomic_exchange(&journal_fd, -1) < 0)
        return;
    if (length_before_end && truncate(journal_path, length_before_end) != 0)
        unlink(journal_path);
    say("cannot write %s: %s; findings go to stderr only", journal_path, strerror(cause));
}

/* The program may have closed our descriptor, and the number may be its own by now. */
static int current_descriptor(void) {
    int fd = journal_fd;
    if (fd < 0 || descriptor_is_on(fd, journal_file))
        return fd;
    int again = descriptor_keep(open(journal_path, O_WRONLY | O_APPEND | O_CLOEXEC));
    if (again < 0 || atomic_compare_exchange_strong(&journal_fd, &fd, again))
        return again;
    if (again != fd)
        close(again);
    return fd;
}

/* What is written to a file that has been removed is lost. */
static bool append(const char *bytes, size_t length) {
    struct stat status;
    int fd = current_descriptor();
    if (fd < 0 || fstat(fd, &status) != 0)
        return false;
    errno = ENOENT;
    return status.st_nlink > 0 && write_all(fd, bytes, length);
}

static bool begin(struct record *record, const char *kind) {
    if (journal_fd < 0)
        return false;
    record->out = open_memstream(&record->bytes, &record->length);
    if (!record->out) {
        abandon();
        return false;
    }
    fprintf(record->out, "{\"record\":\"%s\"", kind);
    return true;
}

static bool commit(struct record *record) {
    fputs("}\n", record->out);
    bool written = !ferror(record->out);
    written &= fclose(record->out) == 0;
    written = written && append(record->bytes, record->length);
    if (!written)
        abandon();
    free(record->bytes);
    return written;
}

/* For a record that has numbers only. `format` starts with the record's kind, in quotes. */
static PRINTF(1, 2) void write_short_record(const char *format, ...) {
    char fields[96];
    char line[sizeof fields + sizeof "{\"record\":}\n"];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fields, sizeof fields, format, arguments);
    va_end(arguments);
    int length = snprintf(line, sizeof line, "{\"record\":%s}\n", fields);
    if (journal_fd >= 0 && !append(line, (size_t)length))
        abandon();
}

struct journal_id journal_new_id(void) {
    struct timespec now;
    struct tm utc;
    clock_gettime(CLOCK_REALTIME, &now);
    gmtime_r(&now.tv_sec, &utc);
    uint16_t salt = 0;
    if (getrandom(&salt, sizeof salt, GRND_NONBLOCK) != sizeof salt)
        salt = (uint16_t)getpid();
    struct journal_id id = {{0}};
    size_t length = strftime(id.text, sizeof id.text, "%Y%m%d-%H%M%S", &utc);
    snprintf(id.text + length, sizeof id.text - length, "-%06ld-%04x", now.tv_nsec / 1000, salt);
    return id;
}

static void write_header(const struct options *options, const struct journal_header *header) {
    struct record record;
    if (!begin(&record, "process"))
        return;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    FILE *out = record.out;
    fprintf(out, ",\"format\":%d", JOURNAL_FORMAT);
    json_print_field(out, "job", header->job.text);
    fprintf(out, ",\"rank\":%d,\"ranks\":%d,\"pid\":%d", header->rank, header->ranks, getpid());
    json_print_field(out, "host", host);
    json_print_field(out, "program", program_invocation_short_name);
    json_print_field(out, "mpi", header->mpi);
    json_print_field(out, "asked", check_level_names[options->checks]);
    json_print_field(out, "checks", check_level_names[header->ran]);
    if (options->wrappers)
        json_print_field(out, "wrappers", options->wrappers);
    bool has_launcher = is_behind_launcher() || getenv("PMI_RANK") || getenv("PMI_PORT");
    if (header->ranks == 1 && !has_launcher)
        fputs(",\"alone\":true", out);
    else if (!is_in_marked_job())
        fputs(",\"unmarked\":true", out);
    if (header->is_partial)
        fputs(",\"partial\":true", out);
    fputs(",\"fixups\":[", out);
    for (unsigned i = 0, printed = 0; i < FIXUP_KINDS; i++)
        if (options->fixups & 1U << i)
            fprintf(out, "%s\"%s\"", printed++ ? "," : "", fixup_names[i]);
    fputc(']', out);
    commit(&record);
}

static bool create(const char *out, const char *run, const struct journal_header *header) {
    snprintf(journal_path, sizeof journal_path, "%s/" JOURNAL_RUN_PREFIX "%s", out,
             under_run ? run : header->job.text);
    /* If the folder that `run` made is not here, it would never see one that we made. */
    if (!under_run && !make_folders(journal_path))
        return false;
    size_t length = strlen(journal_path);
    snprintf(journal_path + length, sizeof journal_path - length, "/%s.%d" JOURNAL_SUFFIX,
             header->job.text, header->rank);
    int fd = descriptor_keep(
        open(journal_path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
    if (fd < 0)
        return false;
    /* The program may change its directory. */
    if (realpath(journal_path, waiting_path))
        memcpy(journal_path, waiting_path, sizeof journal_path);
    snprintf(waiting_path, sizeof waiting_path, "%s" JOURNAL_WAITING_SUFFIX, journal_path);
    journal_file = descriptor_identity(fd);
    journal_fd = fd;
    return true;
}

static void remove_launch_marker(const char *out) {
    const char *launch = getenv(LAUNCH_VARIABLE);
    static char path[PATH_MAX];
    if (launch && snprintf(path, sizeof path, "%s/" JOURNAL_LAUNCH_PREFIX "%s", out, launch) <
                      (int)sizeof path)
        unlink(path);
}

void journal_use_spare_mark(const char *run_folder) {
    const int folder = open(run_folder, O_PATH | O_CLOEXEC);
    renameat(folder, JOURNAL_SPARE_MARK, folder, JOURNAL_USED_SPARE_MARK);
    close(folder);
}

void journal_open(const struct options *options, const struct journal_header *header) {
    if (!options->out)
        return;
    const char *run = getenv(RUN_VARIABLE);
    under_run = run && *run;
    is_temporary = under_run && strstr(options->out, "/" JOURNAL_TEMPORARY_PREFIX);
    if (!create(options->out, run, header)) {
        say("rank %d cannot create %s: %s; its findings go to stderr only", header->rank,
            journal_path, strerror(errno));
        if (under_run)
            journal_use_spare_mark(dirname(journal_path));
        return;
    }
    write_header(options, header);
    remove_launch_marker(options->out);
}

bool journal_is_open(void) {
    return journal_fd >= 0;
}

bool journal_is_collected(void) {
    return under_run && journal_fd >= 0;
}

bool journal_is_kept(void) {
    return journal_fd >= 0 && !is_temporary;
}

static bool write_about_finding(const char *kind, const struct finding *finding,
                                void (*print_fields)(FILE *, const struct finding *)) {
    struct record record;
    if (!begin(&record, kind))
        return false;
    fprintf(record.out, FINGERPRINT_FIELD, finding->fingerprint);
    print_fields(record.out, finding);
    return commit(&record);
}

bool journal_finding(const struct finding *finding) {
    return write_about_finding("finding", finding, json_print_finding);
}

void journal_window(const struct finding *finding) {
    write_about_finding("window", finding, json_print_window);
}

void journal_test(const struct finding *finding) {
    write_about_finding("test", finding, json_print_test);
}

void journal_blame(const struct finding *finding) {
    write_about_finding("blame", finding, json_print_ranks);
}

void journal_epochs(const uint64_t *fingerprint, int rank, const struct thread_timeline *timelines,
                    size_t count) {
    struct record record;
    if (!begin(&record, "epochs"))
        return;
    if (fingerprint)
        fprintf(record.out, FINGERPRINT_FIELD, *fingerprint);
    fprintf(record.out, ",\"rank\":%d", rank);
    json_print_timelines(record.out, timelines, count);
    commit(&record);
}

bool journal_append(const char *record, size_t length) {
    return length > 0 && record[length - 1] == '\n' && append(record, length);
}

void journal_waiting(const struct site *sites, size_t count) {
    FILE *out = count > 0 ? fopen(waiting_path, "we") : NULL;
    if (!out) {
        unlink(waiting_path);
        return;
    }
    struct signal_hold hold;
    signals_hold(&hold, HOLD_WRITE_SIGNALS);
    fputs("{\"record\":\"waiting\"", out);
    json_print_sites(out, sites, count);
    fputs("}\n", out);
    fclose(out);
    signals_release(&hold);
}

void journal_count(uint64_t fingerprint, uint64_t count) {
    write_short_record("\"count\"" FINGERPRINT_FIELD ",\"count\":%" PRIu64, fingerprint, count);
}

void journal_gap(const char *reason) {
    struct record record;
    if (!begin(&record, "gap"))
        return;
    json_print_field(record.out, "reason", reason);
    commit(&record);
}

void journal_coverage(uint64_t assumed, bool is_capped) {
    write_short_record("\"coverage\",\"assumed\":%" PRIu64 ",\"capped\":%s", assumed,
                       is_capped ? "true" : "false");
}

void journal_sampling(const char *why_not) {
    struct record record;
    if (!begin(&record, "sampling"))
        return;
    if (why_not)
        json_print_field(record.out, "reason", why_not);
    commit(&record);
}

void journal_write(const char *kind, void (*print)(FILE *out, const void *context),
                   const void *context) {
    struct record record;
    if (!begin(&record, kind))
        return;
    print(record.out, context);
    commit(&record);
}

void journal_served(uint64_t count) {
    write_short_record("\"served\",\"count\":%" PRIu64, count);
}

void journal_children(int count) {
    write_short_record("\"children\",\"count\":%d", count);
}

void journal_parent(void) {
    write_short_record("\"parent\"");
}

void journal_discard(void) {
    int fd = atomic_exchange(&journal_fd, -1);
    if (fd < 0)
        return;
    if (descriptor_is_on(fd, journal_file))
        close(fd);
    unlink(journal_path);
    /* Left empty, a run of its own could be taken for the latest. */
    *strrchr(journal_path, '/') = '\0';
    if (!under_run)
        rmdir(journal_path);
}

void journal_end(void) {
    struct stat status;
    if (fstat(current_descriptor(), &status) == 0)
        length_before_end = status.st_size;
    write_short_record("\"end\"");
}
