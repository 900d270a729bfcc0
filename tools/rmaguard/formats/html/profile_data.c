#include "formats/html/profile_data.h"

#include "formats/legible.h"
#include "json_build.h"
#include "profile/advice.h"
#include "profile/units.h"
#include "profile/wording.h"

/* In a larger job, a cell of the picture stands for several ranks each way. */
enum { MOST_CELLS = 256, CAUSES_SHOWN = 3 };

static json_t *taken(char *text) {
    json_t *string = checked(json_string(text));
    free(text);
    return string;
}

static json_t *row_data(const struct profile_row *row, char *place) {
    const struct rank_time *least = (const void *)row->times.d;
    const struct rank_time *most = least + utarray_len(&row->times) - 1;
    json_t *remarks = checked(json_array());
    FOR_EACH_IN (const struct profile_cause, cause, &row->causes) {
        if (json_array_size(remarks) == CAUSES_SHOWN)
            break;
        char *text = cause_text(row, cause);
        json_push(remarks, taken(formatted("%s %s", time_text(cause->ns).text, text)));
        free(text);
    }
    return PACK("{s:o, s:o, s:f, s:f, s:f, s:f, s:f, s:i, s:o}", "call",
                legible_json(row->site->call), "place", taken(place), "time", (double)row->ns,
                "calls", (double)row->counts[COUNT_CALLS], "bytes",
                (double)row->counts[COUNT_BYTES], "least", (double)least->ns, "most",
                (double)most->ns, "rank", most->rank, "remarks", remarks);
}

static json_t *traffic_data(const struct profile *profile) {
    const size_t ranks = (size_t)profile->job_size;
    const size_t per_cell = (ranks + MOST_CELLS - 1) / MOST_CELLS;
    const size_t side = (ranks + per_cell - 1) / per_cell;
    double *sums = allocate(side * side, sizeof *sums);
    FOR_EACH_IN (const struct traffic, each, &profile->traffic)
        sums[(size_t)each->origin / per_cell * side + (size_t)each->target / per_cell] +=
            (double)each->bytes;
    json_t *cells = checked(json_array());
    for (size_t i = 0; i < side * side; i++)
        json_push(cells, json_integer(sums[i] < 0x1p62 ? (json_int_t)sums[i] : 1LL << 62));
    free(sums);
    return PACK("{s:i, s:i, s:i, s:o}", "ranks", (int)ranks, "perCell", (int)per_cell, "side",
                (int)side, "cells", cells);
}

json_t *profile_data(const struct profile *profile) {
    if (!profile)
        return json_null();
    json_t *sites = checked(json_array());
    FOR_EACH_ROW (row, profile->sites) {
        json_t *site = row_data(row, row_place(row));
        char *pattern = row_pattern(row);
        if (pattern)
            json_push(json_object_get(site, "remarks"), taken(pattern));
        json_push(sites, site);
    }
    json_t *windows = checked(json_array());
    FOR_EACH_ROW (row, profile->windows) {
        json_t *window = row_data(row, window_text(row));
        json_put(window, "call", json_string(""));
        json_put(window, "remarks", json_array());
        json_push(windows, window);
    }
    json_t *advice = checked(json_array());
    FOR_EACH_IN (const struct advice, each, &profile->advice)
        json_push(advice,
                  PACK("{s:s, s:s, s:s, s:o, s:o}", "id", each->id, "message", each->message,
                       "hint", each->hint, "call", legible_json(each->site->site->call), "place",
                       taken(row_place(each->site))));
    return PACK("{s:o, s:o, s:o, s:o, s:o}", "headline", taken(profile_headline(profile)), "sites",
                sites, "windows", windows, "advice", advice, "traffic", traffic_data(profile));
}
