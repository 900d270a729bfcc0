#include "formats/profile_text.h"

#include "formats/legible.h"
#include "profile/advice.h"
#include "profile/units.h"
#include "profile/wording.h"

enum { SITES_SHOWN = 8, WINDOWS_SHOWN = 2, CAUSES_SHOWN = 2, ADVICE_SHOWN = 3 };

/* A cause or a spread that is a smaller part of its row's time is left out. */
enum { ONE_PART_IN = 10 };

static void print_numbers(FILE *out, const struct profile_row *row) {
    const uint64_t bytes = row->counts[COUNT_BYTES];
    const struct rank_time *least = (const void *)row->times.d;
    const struct rank_time *most = least + utarray_len(&row->times) - 1;
    char slowest[48];
    snprintf(slowest, sizeof slowest, "%s (%d)", time_text(most->ns).text, most->rank);
    fprintf(out, "%9s %12s %8s %8s %14s  ", time_text(row->ns).text,
            count_text(row->counts[COUNT_CALLS]).text, bytes ? bytes_text(bytes).text : "",
            time_text(least->ns).text, slowest);
}

static void print_site(FILE *out, const struct profile_row *row, bool is_whole) {
    char *call = legible(row->site->call);
    char *place = row_place(row);
    print_numbers(out, row);
    fprintf(out, "%s %s\n", call, place);
    free(place);
    free(call);
    int shown = 0;
    FOR_EACH_IN (const struct profile_cause, cause, &row->causes) {
        if (!is_whole && (shown++ == CAUSES_SHOWN || cause->ns < row->ns / ONE_PART_IN))
            break;
        char *text = cause_text(row, cause);
        fprintf(out, "%12s%s of it %s\n", "", time_text(cause->ns).text, text);
        free(text);
    }
    char *pattern = row_pattern(row);
    if (pattern)
        fprintf(out, "%12s%s\n", "", pattern);
    free(pattern);
}

static void print_advice(FILE *out, const struct advice *advice) {
    char *call = legible(advice->site->site->call);
    char *place = row_place(advice->site);
    fprintf(out, "rmaguard: note: %s [%s]\n  %s %s\n  hint: %s\n", advice->message, advice->id,
            call, place, advice->hint);
    free(place);
    free(call);
}

void print_profile(FILE *out, const struct profile *profile, bool is_whole) {
    char *headline = profile_headline(profile);
    fprintf(out, "rmaguard: profile: %s\n", headline);
    free(headline);
    if (profile->sites)
        fprintf(out, "%9s %12s %8s %8s %14s\n", "time", "calls", "bytes", "least", "most (rank)");
    unsigned shown = 0;
    for (const struct profile_row *row = profile->sites; row && (is_whole || shown < SITES_SHOWN);
         row = row->hh.next, shown++)
        print_site(out, row, is_whole);
    if (shown < HASH_COUNT(profile->sites))
        fprintf(out, "%12sand %u more call sites, which --verbose lists\n", "",
                HASH_COUNT(profile->sites) - shown);
    shown = 0;
    for (const struct profile_row *row = profile->windows;
         row && (is_whole || shown++ < WINDOWS_SHOWN); row = row->hh.next) {
        char *text = window_text(row);
        print_numbers(out, row);
        fprintf(out, "all on the %s\n", text);
        free(text);
    }
    shown = 0;
    FOR_EACH_IN (const struct advice, advice, &profile->advice)
        if (is_whole || shown++ < ADVICE_SHOWN)
            print_advice(out, advice);
}
