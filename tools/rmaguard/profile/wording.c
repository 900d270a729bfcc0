#include "profile/wording.h"

#include "formats/legible.h"
#include "os/objects.h"
#include "profile/units.h"

#include <inttypes.h>

static void append_frame(char **text, const struct frame *frame) {
    if (frame->function)
        append(text, "%.60s ", frame->function);
    if (frame->file)
        append(text, "at %s:%u", base_name(frame->file), frame->line);
    else
        append(text, "at %s+0x%" PRIx64, frame->module ? frame->module : "?", frame->offset);
}

static char *made_legible(char *text) {
    char *result = legible(text);
    free(text);
    return result;
}

char *row_place(const struct profile_row *row) {
    const struct frame *caller = profile_caller_of(row->site);
    char *text = copy_of(row->site->place.function ? "in " : "");
    append_frame(&text, &row->site->place);
    if (caller) {
        append(&text, caller->function ? ", from " : ", called ");
        append_frame(&text, caller);
    }
    return made_legible(text);
}

static char *remote_cause_text(const struct profile_row *row, const struct profile_cause *cause) {
    const struct rank_time *least = (const void *)row->times.d;
    if (cause->rank >= 0)
        return formatted("for rank %d, on another host", cause->rank);
    const char *call = row->site->call;
    return strstr(call, "fence") || strstr(call, "free") || strstr(call, "create") ||
                   strstr(call, "allocate")
               ? formatted("for a rank on another host; rank %d has waited least", least->rank)
               : copy_of("for a rank on another host");
}

char *cause_text(const struct profile_row *row, const struct profile_cause *cause) {
    if (cause->kind == CAUSE_OTHER_HOST)
        return remote_cause_text(row, cause);
    char *text = formatted("for rank %d, which %s", cause->rank,
                           cause->kind == CAUSE_LOCK_HOLDER   ? "held the lock"
                           : cause->kind == CAUSE_OUTSIDE_MPI ? "was outside MPI"
                                                              : "came late");
    if (!cause->call)
        return text;
    char *place = NULL;
    append_frame(&place, &cause->call->site->place);
    append(&text, " %s %s %s%s",
           cause->kind == CAUSE_LOCK_HOLDER   ? "of"
           : cause->kind == CAUSE_OUTSIDE_MPI ? "after"
                                              : "to",
           cause->call->site->call, cause->call->site->place.function ? "in " : "", place);
    free(place);
    return made_legible(text);
}

char *window_text(const struct profile_row *window) {
    char *place = row_place(window);
    const uint64_t count = row_window_count(window);
    char *text = count > 1 ? formatted("%s windows", count_text(count).text) : copy_of("window");
    if (*window->name)
        append(&text, " \"%s\"", window->name);
    append(&text, " from %s", window->site->call);
    text = made_legible(text);
    append(&text, " %s", place);
    free(place);
    return text;
}

char *profile_headline(const struct profile *profile) {
    return formatted(
        "%zu rank%s spent %s in RMA calls, %.0f%% of %s. Times are summed over ranks.",
        profile->ranks, profile->ranks == 1 ? "" : "s", time_text(profile->rma_ns).text,
        profile->run_ns ? 100.0 * (double)profile->rma_ns / (double)profile->run_ns : 0,
        time_text(profile->run_ns).text);
}
