#include "journal/reader.h"

#include "journal/fields.h"
#include "journal/records.h"
#include "report/journal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Far more than any record takes. Parsing may take forty times a line's length in memory. */
enum { LONGEST_LINE_MIB = 8, LONGEST_LINE = LONGEST_LINE_MIB << 20 };

/* Returns the length of the next line, of which no more than LONGEST_LINE bytes are kept. */
static size_t next_line(FILE *file, const char **kept) {
    static char line[LONGEST_LINE + 1];
    size_t length = 0;
    for (int byte = 0; byte != '\n' && (byte = getc_unlocked(file)) != EOF; length++)
        if (length < LONGEST_LINE)
            line[length] = (char)byte;
    line[length < LONGEST_LINE ? length : LONGEST_LINE] = '\0';
    *kept = line;
    return length;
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
        job_add_gap(reader->job, reader->rank, COVERAGE_UNFINISHED, "the journal is cut off");
        reader->ended = true; /* that it has no end record needs no second reason */
    } else if (!record || !read_record(reader, record)) {
        note_damage(reader, formatted("line %zu of the journal is %s", reader->line,
                                      record || whole ? "garbled" : "cut off"));
    }
    json_decref(record);
}

/* Returns 0, or the error number. */
static int read_lines(struct reader *reader, FILE *file) {
    const char *line = NULL;
    for (size_t length = 0; (length = next_line(file, &line)) > 0;) {
        reader->line++;
        if (length <= LONGEST_LINE)
            read_line(reader, line, length);
        else
            note_damage(reader, formatted("line %zu of the journal is longer than %d MiB",
                                          reader->line, LONGEST_LINE_MIB));
    }
    return feof(file) ? 0 : errno;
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
    const char *line = NULL;
    size_t length = next_line(file, &line);
    json_t *record = length <= LONGEST_LINE ? json_loadb(line, length, 0, NULL) : NULL;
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
    note_final_state(&reader);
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

/* The name of a mark that was left for another program ends in a dot and that program's name. */
static void read_mark(struct results *results, const char *name) {
    const char *dot = strchr(name, '.');
    results->launchers++;
    if (dot && !results->obstacle)
        results->obstacle = copy_of(dot + 1);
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
            read_mark(results, files[i]->d_name);
        free(files[i]);
    }
    free(files);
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
