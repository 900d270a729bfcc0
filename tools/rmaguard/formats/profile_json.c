#include "formats/profile_json.h"

#include "formats/legible.h"
#include "json_build.h"

static double seconds(uint64_t ns) {
    return (double)ns / 1e9;
}

static json_t *row_json(const struct profile_row *row, site_converter *convert) {
    json_t *ranks = checked(json_array());
    FOR_EACH_IN (const struct rank_time, time, &row->times)
        json_push(ranks, PACK("[i, f]", time->rank, seconds(time->ns)));
    json_t *causes = checked(json_array());
    FOR_EACH_IN (const struct profile_cause, cause, &row->causes)
        json_push(causes, PACK("{s:s, s:f, s:o, s:o}", "kind", wait_cause_names[cause->kind],
                               "seconds", seconds(cause->ns), "rank",
                               cause->rank < 0 ? json_null() : json_integer(cause->rank), "site",
                               cause->call ? convert(cause->call->site) : json_null()));
    json_t *object = PACK("{s:o, s:f}", "site", convert(row->site), "seconds", seconds(row->ns));
    for (enum profile_count count = 0; count < PROFILE_COUNTS; count++)
        json_put(object, profile_count_names[count], json_integer((json_int_t)row->counts[count]));
    json_put(object, "ranks", ranks);
    json_put(object, "causes", causes);
    return object;
}

json_t *profile_json(const struct profile *profile, site_converter *convert) {
    json_t *sites = checked(json_array());
    FOR_EACH_ROW (row, profile->sites)
        json_push(sites, row_json(row, convert));
    json_t *windows = checked(json_array());
    FOR_EACH_ROW (row, profile->windows) {
        json_t *window = row_json(row, convert);
        json_put(window, "name", legible_json(row->name));
        json_put(window, "windows", json_integer((json_int_t)row_window_count(row)));
        json_put(window, "served", json_boolean(row->is_served));
        json_push(windows, window);
    }
    json_t *advice = checked(json_array());
    FOR_EACH_IN (const struct advice, each, &profile->advice)
        json_push(advice, PACK("{s:s, s:f, s:s, s:s, s:o}", "id", each->id, "seconds",
                               seconds(each->ns), "message", each->message, "hint", each->hint,
                               "site", convert(each->site->site)));
    json_t *traffic = checked(json_array());
    FOR_EACH_IN (const struct traffic, each, &profile->traffic)
        json_push(traffic, PACK("[i, i, I]", each->origin, each->target, (json_int_t)each->bytes));
    return PACK("{s:I, s:f, s:f, s:o, s:o, s:o, s:o}", "ranks", (json_int_t)profile->ranks,
                "seconds", seconds(profile->run_ns), "rma_seconds", seconds(profile->rma_ns),
                "sites", sites, "windows", windows, "advice", advice, "traffic", traffic);
}
