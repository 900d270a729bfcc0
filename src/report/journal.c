#include "report/journal.h"

#include "common/marked_job.h"
#include "os/descriptor.h"
#include "os/folder.h"
#include "os/signal_hold.h"
#include "os/stderr.h"
#include "report/json_fields.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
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

/* Built in memory and appended in one write, so that threads' records do not mingle. */
struct record {
    FILE *out;
    char *bytes;
    size_t length;
};

/* Nothing may follow a failed write: without its end record the journal reads as incomplete. One
 * that was written already is taken back. */
static void abandon(void) {
    int cause = errno;
    if (atomic_exchange(&journal_fd, -1) < 0)
        return;
    if (length_before_end && truncate(journal_path, length_before_end) != 0)
        unlink(journal_path);
    say("cannot write %s: %s; findings go to stderr only", journal_path, strerror(cause));
}

/* The program may have closed ours, and the number may be its own by now. */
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

static bool has_launcher(void) {
    return is_in_marked_job() || getenv("PMI_RANK") || getenv("PMI_PORT");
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
    if (header->ranks == 1 && !has_launcher())
        fputs(",\"alone\":true", out);
    else if (!is_in_marked_job())
        fputs(",\"unmarked\":true", out);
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

void journal_open(const struct options *options, const struct journal_header *header) {
    if (!options->out)
        return;
    const char *run = getenv(RUN_VARIABLE);
    under_run = run && *run;
    is_temporary = under_run && strstr(options->out, "/" JOURNAL_TEMPORARY_PREFIX);
    if (!create(options->out, run, header)) {
        say("rank %d cannot create %s: %s; its findings go to stderr only", header->rank,
            journal_path, strerror(errno));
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

static void print_ranks(FILE *out, const struct finding *finding) {
    for (size_t i = 0; i < finding->rank_count; i++)
        fprintf(out, "%s%d", i ? "," : ",\"ranks\":[", finding->ranks[i]);
    if (finding->rank_count > 0)
        fputc(']', out);
}

static void print_fingerprint(FILE *out, uint64_t fingerprint) {
    fprintf(out, ",\"fingerprint\":\"%016" PRIx64 "\"", fingerprint);
}

static void print_window(FILE *out, const struct finding *finding) {
    json_print_field(out, "window", finding->window);
    fprintf(out, ",\"suppressed\":%s", finding->suppressed ? "true" : "false");
}

bool journal_finding(const struct finding *finding) {
    struct record record;
    if (!begin(&record, "finding"))
        return false;
    FILE *out = record.out;
    print_fingerprint(out, finding->fingerprint);
    json_print_field(out, "rule", finding->rule);
    json_print_field(out, "severity", severity_names[finding->severity]);
    fprintf(out, ",\"repaired\":%s", finding->repaired ? "true" : "false");
    json_print_field(out, "message", finding->message);
    json_print_field(out, "hint", finding->hint);
    print_window(out, finding);
    if (finding->bytes)
        fprintf(out,
                ",\"bytes\":{\"first\":%" PRId64 ",\"end\":%" PRId64 ",\"size\":%" PRId64
                ",\"target\":%d}",
                finding->bytes->first, finding->bytes->end, finding->bytes->window_size,
                finding->bytes->target);
    print_ranks(out, finding);
    json_print_sites(out, finding->sites, finding->site_count);
    return commit(&record);
}

void journal_window(const struct finding *finding) {
    struct record record;
    if (!begin(&record, "window"))
        return;
    print_fingerprint(record.out, finding->fingerprint);
    print_window(record.out, finding);
    commit(&record);
}

static void print_epoch_call(FILE *out, const struct epoch_call *call) {
    fprintf(out, "{\"window\":%" PRIu32, call->window);
    json_print_field(out, "call", call->call);
    if (call->window_name)
        json_print_field(out, "name", call->window_name);
    if (call->target >= 0)
        fprintf(out, ",\"target\":%d", call->target);
    if (call->place.file) {
        json_print_field(out, "file", call->place.file);
        fprintf(out, ",\"line\":%u", call->place.line);
    }
    fputc('}', out);
}

void journal_epochs(const uint64_t *fingerprint, int rank, const struct thread_timeline *timelines,
                    size_t count) {
    struct record record;
    if (!begin(&record, "epochs"))
        return;
    FILE *out = record.out;
    if (fingerprint)
        print_fingerprint(out, *fingerprint);
    fprintf(out, ",\"rank\":%d,\"threads\":[", rank);
    for (const struct thread_timeline *clock_index = timelines; clock_index < timelines + count;
         clock_index++) {
        fprintf(out, "%s{\"thread\":%ld,\"calls\":[", clock_index > timelines ? "," : "",
                clock_index->thread);
        for (size_t i = 0; i < clock_index->count; i++) {
            fputs(i ? "," : "", out);
            print_epoch_call(out, &clock_index->calls[i]);
        }
        fputs("]}", out);
    }
    fputc(']', out);
    commit(&record);
}

void journal_blame(const struct finding *finding) {
    struct record record;
    if (!begin(&record, "blame"))
        return;
    print_fingerprint(record.out, finding->fingerprint);
    print_ranks(record.out, finding);
    commit(&record);
}

void journal_print_crash(FILE *out, const struct crash *crash, const char *const *modules,
                         size_t count) {
    fprintf(out, "{\"record\":\"crash\",\"fatal\":%s", crash->is_fatal ? "true" : "false");
    json_print_field(out, "signal", crash->signal);
    if (crash->has_address)
        fprintf(out, ",\"address\":\"0x%" PRIx64 "\"", crash->address);
    json_print_field(out, "in", crash_location_names[crash->location]);
    json_print_field(out, "component", crash->component);
    json_print_field(out, "call", crash->call);
    json_print_field(out, "rules", prior_record_names[crash->rules]);
    json_print_field(out, "message", crash->message);
    json_print_field(out, "hint", crash->hint);
    json_print_sites(out, crash->sites, crash->site_count);
    fputs(",\"modules\":[", out);
    for (size_t i = 0; i < count; i++) {
        fputs(i ? "," : "", out);
        json_print_string(out, modules[i]);
    }
    fputs("]}\n", out);
}

bool journal_append(const char *record, size_t length) {
    return journal_fd >= 0 && length > 0 && record[length - 1] == '\n' && append(record, length);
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
    struct record record;
    if (!begin(&record, "count"))
        return;
    print_fingerprint(record.out, fingerprint);
    fprintf(record.out, ",\"count\":%" PRIu64, count);
    commit(&record);
}

void journal_gap(const char *reason) {
    struct record record;
    if (!begin(&record, "gap"))
        return;
    json_print_field(record.out, "reason", reason);
    commit(&record);
}

void journal_coverage(uint64_t assumed, bool is_capped) {
    struct record record;
    if (!begin(&record, "coverage"))
        return;
    fprintf(record.out, ",\"assumed\":%" PRIu64 ",\"capped\":%s", assumed,
            is_capped ? "true" : "false");
    commit(&record);
}

void journal_children(int count) {
    struct record record;
    if (!begin(&record, "children"))
        return;
    fprintf(record.out, ",\"count\":%d", count);
    commit(&record);
}

void journal_parent(void) {
    struct record record;
    if (begin(&record, "parent"))
        commit(&record);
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
    struct record record;
    struct stat status;
    if (fstat(current_descriptor(), &status) == 0)
        length_before_end = status.st_size;
    if (begin(&record, "end"))
        commit(&record);
}
