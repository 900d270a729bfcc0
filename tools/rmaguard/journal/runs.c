#include "journal/runs.h"

#include "journal/out_folder.h"
#include "journal/reader.h"
#include "journal/verdict.h"
#include "json_build.h"
#include "os/stderr.h"
#include "report/journal.h"

#include <errno.h>
#include <unistd.h>

struct run_reader {
    struct results *results;
    bool reads_all;
    json_t *outs; /* an array of the folders to read, which grows by the inner ones */
    json_t *seen; /* an object with a key for the real path of each run */
};

static bool refuse(const char *folder) {
    say("cannot read %s: %s", folder, strerror(errno));
    return false;
}

/* A run that only started other runs has no journals of its own. */
static bool read_run(const struct run_reader *reader, const char *folder) {
    struct results *results = reader->results;
    char *real = realpath(folder, NULL);
    if (!real)
        return refuse(folder);
    const bool is_new = !json_object_get(reader->seen, real);
    json_put(reader->seen, real, json_true());
    free(real);
    if (!is_new)
        return true;
    const size_t journals = results->journals;
    if (!journals_read(results, folder))
        return refuse(folder);
    char *inner = formatted("%s/" JOURNAL_INNER_FOLDER, folder);
    if (reader->reads_all && access(inner, F_OK) == 0)
        json_push(reader->outs, checked(json_string_nocheck(inner)));
    else
        results->empty_runs += results->journals == journals;
    free(inner);
    results_end_run(results);
    return true;
}

/* Ranks that cannot agree on their job's id make a run each, unless `rmaguard run` has made one. */
static bool has_missing_ranks_of(const struct job *job, const char *folder) {
    if (!job || job->journals.count >= (size_t)job->size)
        return false;
    struct results other = {0};
    journals_read(&other, folder);
    const struct job *part = other.partial_job;
    const bool has_them = part && HASH_COUNT(other.jobs) == 1 &&
                          job_misses(job, part->program, part->size, part->journals.ranks[0]);
    results_free(&other);
    return has_them;
}

static bool read_latest(const struct run_reader *reader, const char *out, char *const *runs,
                        size_t count) {
    bool is_read = true;
    reader->results->partial_job = NULL;
    for (size_t i = count; is_read && i-- > 0;) {
        char *folder = out_folder_run_path(out, runs[i]);
        const bool is_wanted =
            i == count - 1 || has_missing_ranks_of(reader->results->partial_job, folder);
        is_read = !is_wanted || read_run(reader, folder);
        free(folder);
        if (!is_wanted)
            break;
    }
    return is_read;
}

/* A folder with no run in it may itself be a run's folder, which is how to read an earlier one. */
static bool read_out_folder(const struct run_reader *reader, const char *out) {
    char **runs = out_folder_runs(out);
    if (!runs)
        return refuse(out);
    size_t count = 0;
    while (runs[count])
        count++;
    bool is_read = count == 0 ? read_run(reader, out)
                              : reader->reads_all || read_latest(reader, out, runs, count);
    const size_t launches =
        count == 0 ? out_folder_launches_beside(out)
                   : out_folder_launches_since(out, reader->reads_all ? "" : runs[count - 1]);
    for (char **run = runs; *run; run++) {
        char *folder = out_folder_run_path(out, *run);
        is_read = is_read && (!reader->reads_all || read_run(reader, folder));
        free(folder);
        free(*run);
    }
    free(runs);
    reader->results->unanswered_launches += launches;
    return is_read;
}

bool runs_read(struct results *results, char *const *folders, bool reads_all) {
    const struct run_reader reader = {results, reads_all, checked(json_array()),
                                      checked(json_object())};
    for (; *folders; folders++)
        json_push(reader.outs, checked(json_string_nocheck(*folders)));
    bool is_read = true;
    for (size_t i = 0; is_read && i < json_array_size(reader.outs); i++)
        is_read = read_out_folder(&reader, json_string_value(json_array_get(reader.outs, i)));
    json_decref(reader.outs);
    json_decref(reader.seen);
    results_sort(results);
    return is_read;
}
