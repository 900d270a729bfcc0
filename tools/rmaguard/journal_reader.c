#include "journal_reader.h"

#include "report/journal.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct reader {
    struct results *results;
    const char *name;
    struct job *job; /* NULL until the journal has said whose it is */
    int rank;
    size_t line;
    bool ended;
    bool damaged;
};

/* Each of these gives `otherwise` for a field that is absent, of another type or out of range. */

static const char *text_field(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static long long number_field(const json_t *object, const char *key, long long highest,
                              long long otherwise) {
    const json_t *field = json_object_get(object, key);
    long long number = json_is_integer(field) ? json_integer_value(field) : -1;
    return number >= 0 && number <= highest ? number : otherwise;
}

static int choice(const json_t *value, const char *const *names, int count, int otherwise) {
    for (int i = 0; json_is_string(value) && i < count; i++)
        if (strcmp(json_string_value(value), names[i]) == 0)
            return i;
    return otherwise;
}

static bool hex_field(const json_t *object, const char *key, uint64_t *number) {
    const char *text = text_field(object, key, "");
    char *end = NULL;
    *number = strtoull(text, &end, 16);
    return *text && !*end;
}

static void join_job(struct reader *reader, const char *id, int rank) {
    reader->job = results_job(reader->results, id);
    reader->rank = rank;
    rank_set_add(&reader->job->journals, rank);
    if (rank >= reader->job->size)
        reader->job->size = rank + 1;
}

/* Without a process record, the file's name JOB.RANK.jsonl is all there is to go by. */
static void join_job_by_name(struct reader *reader) {
    char *id = checked(strndup(reader->name, strlen(reader->name) - strlen(JOURNAL_SUFFIX)));
    for (char *c = id; *c; c++)
        if (!isprint((unsigned char)*c))
            *c = '?';
    char *dot = strrchr(id, '.');
    long rank = 0;
    if (dot) {
        *dot = '\0';
        rank = strtol(dot + 1, NULL, 10);
    }
    join_job(reader, id, rank >= 0 && rank < INT_MAX ? (int)rank : 0);
    free(id);
}

/* Takes over `reason`. Only a journal's first damage is told: the rest tends to follow from it. */
static void note_damage(struct reader *reader, char *reason) {
    if (!reader->job)
        join_job_by_name(reader);
    if (!reader->damaged)
        job_falls_short(reader->job, reader->rank, COVERAGE_UNCHECKED, reason);
    reader->damaged = true;
    free(reason);
}

static unsigned read_fixups(const json_t *list) {
    unsigned fixups = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        int kind = choice(json_array_get(list, i), fixup_names, FIXUP_KINDS, -1);
        if (kind >= 0)
            fixups |= 1U << kind;
    }
    return fixups;
}

static void compare_levels(struct reader *reader, enum check_level asked, enum check_level ran) {
    struct results *results = reader->results;
    if (asked < results->required)
        asked = results->required;
    if (asked > results->asked)
        results->asked = asked;
    if (ran >= asked)
        return;
    char *reason = formatted("the level that ran is %s, not %s", check_level_names[ran],
                             check_level_names[asked]);
    job_falls_short(reader->job, reader->rank, COVERAGE_UNCHECKED, reason);
    free(reason);
}

static bool read_process(struct reader *reader, const json_t *record) {
    if (reader->job)
        return false;
    const char *id = text_field(record, "job", NULL);
    int size = (int)number_field(record, "ranks", INT_MAX, 0);
    int rank = (int)number_field(record, "rank", size - 1, -1);
    int asked = choice(json_object_get(record, "asked"), check_level_names, CHECK_LEVELS, -1);
    int ran = choice(json_object_get(record, "checks"), check_level_names, CHECK_LEVELS, -1);
    long long format = number_field(record, "format", LLONG_MAX, 0);
    if (id && rank >= 0)
        join_job(reader, id, rank);
    if (format > JOURNAL_FORMAT)
        note_damage(reader, formatted("the journal has format %lld, and this rmaguard reads %d",
                                      format, JOURNAL_FORMAT));
    if (!reader->job || format == 0 || asked < 0 || ran < 0)
        return false;

    struct job *job = reader->job;
    if (!job->program) {
        job->program = copy_of(text_field(record, "program", ""));
        job->mpi = copy_of(text_field(record, "mpi", ""));
        job->checks = (enum check_level)ran;
        job->fixups = FIXUPS_ALL;
    }
    if (size > job->size)
        job->size = size;
    if (ran < (int)job->checks)
        job->checks = (enum check_level)ran;
    job->fixups &= read_fixups(json_object_get(record, "fixups"));
    compare_levels(reader, (enum check_level)asked, (enum check_level)ran);
    return true;
}

static struct frame read_frame(const json_t *object) {
    struct frame frame = {
        .file = text_field(object, "file", NULL),
        .line = (unsigned)number_field(object, "line", UINT_MAX, 0),
        .function = text_field(object, "function", NULL),
        .module = text_field(object, "module", NULL),
        .directory = text_field(object, "directory", NULL),
        .build_id = text_field(object, "build_id", NULL),
    };
    hex_field(object, "offset", &frame.offset);
    return frame;
}

static struct site read_site(const json_t *object, int own_rank) {
    const json_t *frames = json_object_get(object, "stack");
    size_t depth = json_array_size(frames);
    struct frame *stack = allocate(depth, sizeof *stack);
    for (size_t i = 0; i < depth; i++)
        stack[i] = read_frame(json_array_get(frames, i));
    return (struct site){
        .role = text_field(object, "role", "call"),
        .label = text_field(object, "label", text_field(object, "call", "call")),
        .call = text_field(object, "call", NULL),
        .rank = (int)number_field(object, "rank", INT_MAX, own_rank),
        .thread = (long)number_field(object, "thread", LONG_MAX, 0),
        .place = read_frame(object),
        .source = text_field(object, "source", NULL),
        .detail = text_field(object, "detail", NULL),
        .stack = stack,
        .depth = depth,
    };
}

static struct site *read_sites(const json_t *objects, int own_rank) {
    struct site *sites = allocate(json_array_size(objects), sizeof *sites);
    for (size_t i = 0; i < json_array_size(objects); i++)
        sites[i] = read_site(json_array_get(objects, i), own_rank);
    return sites;
}

static const struct byte_range *read_bytes(json_t *object, struct byte_range *bytes) {
    json_int_t numbers[3] = {0};
    if (json_unpack(object, "{s:I, s:I, s:I, s:i}", "first", &numbers[0], "end", &numbers[1],
                    "size", &numbers[2], "target", &bytes->target) != 0)
        return NULL;
    *bytes = (struct byte_range){numbers[0], numbers[1], numbers[2], bytes->target};
    return bytes->first < bytes->end && bytes->window_size >= 0 ? bytes : NULL;
}

static bool read_finding(struct reader *reader, json_t *record) {
    int severity = choice(json_object_get(record, "severity"), severity_names, SEVERITIES, -1);
    const json_t *objects = json_object_get(record, "sites");
    struct byte_range bytes;
    struct finding finding = {
        .rule = text_field(record, "rule", NULL),
        .repaired = json_is_true(json_object_get(record, "repaired")),
        .message = text_field(record, "message", ""),
        .hint = text_field(record, "hint", NULL),
        .suppressed = json_is_true(json_object_get(record, "suppressed")),
        .window = text_field(record, "window", NULL),
        .bytes = read_bytes(json_object_get(record, "bytes"), &bytes),
        .site_count = json_array_size(objects),
    };
    if (severity < 0 || !finding.rule || !hex_field(record, "fingerprint", &finding.fingerprint))
        return false;
    finding.severity = (enum severity)severity;
    finding.sites = read_sites(objects, reader->rank);
    results_add_finding(reader->results, reader->job, reader->rank, &finding, record);
    return true;
}

static bool read_count(struct reader *reader, const json_t *record) {
    uint64_t fingerprint = 0;
    long long count = number_field(record, "count", LLONG_MAX, -1);
    return count >= 0 && hex_field(record, "fingerprint", &fingerprint) &&
           results_add_count(reader->results, fingerprint, (uint64_t)count);
}

/* False if it makes no sense. */
static bool read_record(struct reader *reader, json_t *record) {
    const char *kind = text_field(record, "record", NULL);
    if (!kind)
        return false;
    if (strcmp(kind, "process") == 0)
        return read_process(reader, record);
    if (!reader->job)
        note_damage(reader, copy_of("the journal does not begin with a process record"));
    if (strcmp(kind, "finding") == 0)
        return read_finding(reader, record);
    if (strcmp(kind, "count") == 0)
        return read_count(reader, record);
    uint64_t fingerprint = 0;
    if (strcmp(kind, "blame") == 0)
        return hex_field(record, "fingerprint", &fingerprint) &&
               results_add_blame(reader->results, fingerprint, record);
    if (strcmp(kind, "window") == 0)
        return hex_field(record, "fingerprint", &fingerprint) &&
               results_add_window(reader->results, fingerprint, record);
    if (strcmp(kind, "epochs") == 0 && hex_field(record, "fingerprint", &fingerprint))
        return results_add_epochs(reader->results, fingerprint, record);
    if (strcmp(kind, "epochs") == 0)
        job_add_last_epochs(reader->job, record);
    else if (strcmp(kind, "gap") == 0)
        job_falls_short(reader->job, reader->rank, COVERAGE_UNCHECKED,
                        text_field(record, "reason", "something went unchecked"));
    else if (strcmp(kind, "children") == 0)
        reader->results->children_spawned += (size_t)number_field(record, "count", INT_MAX, 1);
    else if (strcmp(kind, "parent") == 0)
        results_add_child(reader->results, reader->job);
    else if (strcmp(kind, "end") == 0)
        reader->ended = true;
    return true;
}

/* The fingerprint of a record that begins as the library writes it. */
static bool begins(const char *line, const char *start, uint64_t *fingerprint, char **rest) {
    if (strncmp(line, start, strlen(start)) != 0)
        return false;
    *fingerprint = strtoull(line + strlen(start), rest, 16);
    return true;
}

/* Nearly all of a large job's journals repeats the first. Returns whether the line is dealt with
 * without a full parse. */
static bool skim_line(struct reader *reader, const char *line, size_t length) {
#define START(kind) "{\"record\":\"" kind "\",\"fingerprint\":\""
    static const char count_key[] = "\",\"count\":";
    uint64_t fingerprint = 0;
    char *rest = NULL;
    if (begins(line, START("epochs"), &fingerprint, &rest))
        return !results_want_epochs(reader->results, fingerprint);
    if (begins(line, START("count"), &fingerprint, &rest) &&
        strncmp(rest, count_key, strlen(count_key)) == 0) {
        long long count = strtoll(rest + strlen(count_key), &rest, 10);
        return count >= 0 && strcmp(rest, "}\n") == 0 &&
               results_add_count(reader->results, fingerprint, (uint64_t)count);
    }
    const char *sites =
        begins(line, START("finding"), &fingerprint, &rest) ? strstr(rest, ",\"sites\":[") : NULL;
#undef START
    if (!sites || strcmp(line + length - strlen("]}\n"), "]}\n") != 0)
        return false;
    char *head = formatted("%.*s}", (int)(sites - line), line);
    json_t *record = json_loads(head, JSON_ALLOW_NUL, NULL);
    struct finding finding = {.fingerprint = fingerprint,
                              .severity =
                                  (enum severity)choice(json_object_get(record, "severity"),
                                                        severity_names, SEVERITIES, SEVERITIES),
                              .suppressed = json_is_true(json_object_get(record, "suppressed"))};
    bool is_read = json_object_get(record, "suppressed") &&
                   !results_would_show(reader->results, &finding, reader->rank) &&
                   read_finding(reader, record);
    json_decref(record);
    free(head);
    return is_read;
}

static void read_line(struct reader *reader, const char *line, size_t length) {
    bool whole = line[length - 1] == '\n';
    size_t skipped = 0;
    if (reader->line == 1 && strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        skipped = strlen(BYTE_ORDER_MARK);
    skipped += strspn(line + skipped, " \t\r\n");
    if (skipped == length || (whole && reader->job && skim_line(reader, line, length)))
        return;
    json_t *record = json_loadb(line + skipped, length - skipped, JSON_ALLOW_NUL, NULL);
    if (!record && !whole && reader->job) {
        job_falls_short(reader->job, reader->rank, COVERAGE_UNFINISHED, "the journal is cut off");
        reader->ended = true; /* that it has no end record needs no second reason */
    } else if (!record || !read_record(reader, record)) {
        note_damage(reader, formatted("line %zu of the journal is %s", reader->line,
                                      record || whole ? "garbled" : "cut off"));
    }
    json_decref(record);
}

/* Returns 0, or the error number. */
static int read_lines(struct reader *reader, FILE *file) {
    char *line = NULL;
    size_t capacity = 0;
    ssize_t length = 0;
    while ((length = getline(&line, &capacity, file)) > 0) {
        reader->line++;
        read_line(reader, line, (size_t)length);
    }
    int failure = feof(file) ? 0 : errno;
    free(line);
    return failure;
}

static int read_file(struct reader *reader, const char *folder) {
    char *path = formatted("%s/%s", folder, reader->name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a stray FIFO must not hang us */
    int failure = errno;
    free(path);
    if (fd < 0)
        return failure;
    FILE *file = checked(fdopen(fd, "r"));
    failure = read_lines(reader, file);
    fclose(file);
    return failure;
}

/* Mere information: one that the kill cut off is passed over. */
static void read_wait(const struct reader *reader, const char *folder) {
    char *path = formatted("%s/%s" JOURNAL_WAITING_SUFFIX, folder, reader->name);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    free(path);
    if (fd < 0)
        return;
    FILE *file = checked(fdopen(fd, "r"));
    json_t *record = json_loadf(file, 0, NULL);
    fclose(file);
    const json_t *sites = json_object_get(record, "sites");
    if (json_array_size(sites) > 0)
        results_add_wait(reader->results,
                         (struct wait){read_sites(sites, reader->rank), json_array_size(sites),
                                       record, reader->job, NULL});
    json_decref(record);
}

static void read_journal(struct results *results, const char *folder, const char *name) {
    struct reader reader = {.results = results, .name = name};
    results->journals++;
    int failure = read_file(&reader, folder);
    if (failure)
        note_damage(&reader, formatted("the journal cannot be read (%s)", strerror(failure)));
    else if (!reader.job)
        note_damage(&reader, copy_of("the journal is empty"));
    else if (!reader.ended && !reader.damaged)
        job_falls_short(reader.job, reader.rank, COVERAGE_UNFINISHED,
                        "did not get through MPI_Finalize");
    if (!reader.ended)
        read_wait(&reader, folder);
}

static int is_journal(const struct dirent *file) {
    size_t length = strlen(file->d_name);
    size_t suffix = strlen(JOURNAL_SUFFIX);
    return file->d_name[0] != '.' && length > suffix &&
           strcmp(file->d_name + length - suffix, JOURNAL_SUFFIX) == 0;
}

static int is_of_interest(const struct dirent *file) {
    return is_journal(file) ||
           strncmp(file->d_name, JOURNAL_LAUNCHER_PREFIX, strlen(JOURNAL_LAUNCHER_PREFIX)) == 0;
}

bool journals_read(struct results *results, const char *folder) {
    struct dirent **files = NULL;
    /* By job and then by rank, so that the outcome does not depend on the file system. */
    int count = scandir(folder, &files, is_of_interest, versionsort);
    if (count < 0)
        return false;
    for (int i = 0; i < count; i++) {
        if (is_journal(files[i]))
            read_journal(results, folder, files[i]->d_name);
        else
            results->launchers++;
        free(files[i]);
    }
    free(files);
    results_sort(results);
    return true;
}

uint64_t journals_extent(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return 0;
    uint64_t extent = 0;
    struct stat status;
    for (struct dirent *file = readdir(listing); file; file = readdir(listing))
        if (is_journal(file) && fstatat(dirfd(listing), file->d_name, &status, 0) == 0)
            extent += (uint64_t)status.st_size;
    closedir(listing);
    return extent;
}
