#include "checker/profile/records.h"

#include "checker/profile/tables.h"
#include "mpi/job.h"
#include "report/describe.h"
#include "report/journal.h"
#include "report/journal_format.h"
#include "report/symbols/symbols.h"
#include "util/arithmetic.h"

static void print_run(FILE *out, const void *ns) {
    fprintf(out, ",\"ns\":%" PRIu64 ",\"traffic\":[", *(const uint64_t *)ns);
    for (int rank = 0, printed = 0; rank < job.size; rank++) {
        uint64_t bytes = 0;
        for (const struct thread_profile *each = thread_profiles; each; each = each->next)
            bytes += sparse_get(&each->bytes_to, (unsigned)rank);
        if (bytes)
            fprintf(out, "%s[%d,%" PRIu64 "]", printed++ ? "," : "", rank, bytes);
    }
    fputc(']', out);
}

static void print_causes(FILE *out, const struct cause *causes) {
    fputs(",\"causes\":[", out);
    for (int i = 0, printed = 0; causes && i < MOST_CAUSES; i++)
        if (causes[i].ns)
            fprintf(out, "%s{\"kind\":\"%s\",\"rank\":%d,\"ns\":%" PRIu64 FINGERPRINT_FIELD "}",
                    printed++ ? "," : "", wait_cause_names[causes[i].kind], causes[i].rank,
                    causes[i].ns, causes[i].row);
    fputc(']', out);
}

static void print_row(FILE *out, const void *context) {
    const struct row *row = context;
    const struct window_group *group = row->key.group;
    fprintf(out, FINGERPRINT_FIELD ",\"window\":\"%016" PRIx64 "\",\"ns\":%" PRIu64,
            row->fingerprint, group->fingerprint, row->ns);
    for (enum profile_count count = 0; count < PROFILE_COUNTS; count++)
        if (row->counts.of[count])
            fprintf(out, ",\"%s\":%" PRIu64, profile_count_names[count], row->counts.of[count]);
    print_causes(out, row->causes);
    if (row->fingerprint == group->fingerprint) {
        json_print_field(out, "name", group->name);
        fprintf(out, ",\"first\":\"%016" PRIx64 "\"", group->first_window);
        fprintf(out, ",\"ranks\":%d,\"served\":%s,\"servable\":%s", group->ranks,
                group->is_served ? "true" : "false", group->could_be_served ? "true" : "false");
    }
    struct description *description = description_borrow();
    symbols_begin(true);
    describe_call((struct callsite){row->key.address, .call = (enum call)row->key.call}, job.rank,
                  description);
    json_print_sites(out, description->sites, 1);
    description_return();
}

void write_profile(uint64_t ns) {
    uint64_t threads = 0;
    for (const struct thread_profile *each = thread_profiles; each; each = each->next)
        threads += each->rows != NULL;
    journal_write("profile", print_run, &(uint64_t){ns * larger(threads, 1)});
    for (struct thread_profile *thread = thread_profiles; thread; thread = thread->next) {
        thread_profile_conclude(thread);
        for (struct row *row = thread->rows; row; row = row->hh.next)
            if (!row->is_merged && row_fingerprint(row))
                journal_write("profile-site", print_row, row);
    }
}
