#include "checker/bounds.h"

#include "checker/wording.h"

#include <inttypes.h>
#include <stdio.h>

static bool fits_if_displacement_is_bytes(const struct span *span) {
    return span->unit > 1 && span->displacement > 0 && span->displacement % span->unit == 0 &&
           span->end - span->displacement * (span->unit - 1) <= span->window_size;
}

void report_out_of_bounds(struct window *window, struct callsite call, int target, bool writes,
                          const struct span *span) {
    struct alarm *alarm = WINDOW_ALARM(window, RULE_OUT_OF_BOUNDS, call);
    if (span->overflows) {
        alarm_raise(
            alarm,
            "%s reaches outside rank %d's window: its bytes overflow 64 bits (displacement %" PRId64
            " x unit %" PRId64 "); the window has %" PRId64,
            call_name(call.call), target, span->displacement, span->unit, span->window_size);
        return;
    }
    struct phrase hint;
    snprintf(hint.text, sizeof hint.text,
             "the displacement counts units of %" PRId64 " bytes, not bytes", span->unit);
    if (fits_if_displacement_is_bytes(span))
        alarm->hint = hint.text;
    alarm_raise(alarm,
                "%s reaches %s of rank %d's window: it %s bytes %" PRId64 "..%" PRId64
                " (displacement %" PRId64 " x unit %" PRId64 "); the window has %" PRId64,
                call_name(call.call), span->first < 0 ? "before the start" : "past the end", target,
                writes ? "writes" : "reads", span->first, span->end - 1, span->displacement,
                span->unit, span->window_size);
}
