#include "checker/arguments/bounds.h"

#include "checker/arguments/accumulates.h"
#include "checker/wording.h"
#include "os/pages.h"

#include <inttypes.h>
#include <stdio.h>

#define WRAP (INT64_C(1) << 32)

struct hint {
    char text[160];
};

static bool fits_if_displacement_is_bytes(const struct span *span) {
    return span->unit > 1 && span->displacement > 0 && span->displacement % span->unit == 0 &&
           span->end - span->displacement * (span->unit - 1) <= span->window_size;
}

/* A small negative number is far likelier an index that went below 0. */
static bool has_wrapped(int64_t displacement, const struct extent *extent) {
    enum { SMALL = 1 << 24 };
    return displacement >= INT32_MIN &&
           (displacement < -SMALL || displacement + WRAP < extent->size / extent->unit);
}

/* The size of one element, as the program would think of it. */
static int64_t element_size(const struct datatype *type, const struct span *span) {
    return type->basic && type->basic->shape.extent > 1 ? type->basic->shape.extent : span->unit;
}

static const char *likely_cause(const struct span *span, const struct datatype *type,
                                struct hint *hint) {
    const int64_t size = span->window_size;
    const int64_t element = element_size(type, span);
    if (span->overflows || span->first < 0)
        return NULL;
    if (size == 0)
        return "that rank gave the window no memory";
    bool fits_in_elements = element > 1 && (span->end - 1) / element < size;
    bool points_to_elements = fits_in_elements && (size % element || span->end / element == size ||
                                                   (span->end - span->first) / element == size);
    if (span->end > WRAP && size < WRAP && span->end - WRAP <= size)
        return "the bytes would fit a window 2^32 bytes larger: its size may have wrapped in 32 "
               "bits";
    if (!points_to_elements && span->end - size <= element)
        return "it is one element too far: the last displacement is one less than the length";
    if (!points_to_elements && fits_if_displacement_is_bytes(span))
        snprintf(hint->text, sizeof hint->text,
                 "the displacement counts units of %" PRId64 " bytes, not bytes", span->unit);
    else if (points_to_elements)
        snprintf(hint->text, sizeof hint->text,
                 "the window's size is in bytes: %" PRId64 " looks like a number of %" PRId64
                 "-byte elements",
                 size, element);
    else if (fits_in_elements && span->end / 2 >= size)
        snprintf(hint->text, sizeof hint->text,
                 "the window's size is in bytes: this would fit if %" PRId64
                 " were a number of %" PRId64 "-byte elements",
                 size, element);
    else
        return NULL;
    return hint->text;
}

static COLD void report_outside(struct window *window, struct callsite call,
                                const struct operands *operands, const struct span *span) {
    const struct datatype *type = operands->sides[TARGET].lookup.type;
    struct hint hint;
    const struct byte_range bytes = {span->first, span->end, span->window_size, operands->target};
    const struct raw_finding *raw =
        WINDOW_FINDING(window, RULE_OUT_OF_BOUNDS, call, .hint = likely_cause(span, type, &hint),
                       .bytes = span->overflows ? NULL : &bytes);
    if (span->overflows)
        report_finding(
            raw,
            "%s reaches outside rank %d's window: its bytes overflow 64 bits (displacement %" PRId64
            " x unit %" PRId64 "); the window has %" PRId64,
            call_name(call.call), operands->target, span->displacement, span->unit,
            span->window_size);
    else
        report_finding(raw,
                       "%s reaches %s of rank %d's window: it %s bytes %" PRId64 "..%" PRId64
                       " (displacement %" PRId64 " x unit %" PRId64 "); the window has %" PRId64,
                       call_name(call.call), span->first < 0 ? "before the start" : "past the end",
                       operands->target, operands->sends ? "writes" : "reads", span->first,
                       span->end - 1, span->displacement, span->unit, span->window_size);
}

static COLD void report_negative(struct window *window, struct callsite call,
                                 const struct operands *operands, const struct extent *extent) {
    struct raw_finding *raw = WINDOW_FINDING(window, RULE_DISP_NEGATIVE, call);
    if (extent->unit > 0 && has_wrapped(operands->displacement, extent))
        raw->hint = "it looks like a 32-bit wrap: compute the displacement as an MPI_Aint";
    report_finding(raw, "%s gives displacement %" PRId64 " in rank %d's window",
                   call_name(call.call), operands->displacement, operands->target);
}

static bool holds_own_addresses(const struct datatype *type, const struct extent *extent) {
    enum { LOWEST_DATA = 1 << 22 }; /* where a program that is not relocated begins */
    int64_t first = type->shape.true_lb;
    return first >= LOWEST_DATA && first > extent->size &&
           pages_are_accessible((uintptr_t)first, (uintptr_t)first + 1);
}

bool check_bounds(struct window *window, struct callsite call, const struct operands *operands,
                  bool is_served) {
    const struct operand *target = &operands->sides[TARGET];
    const struct datatype *type = target->lookup.type;
    const struct extent *extent = extent_of(&window->extents, operands->target);
    if (operands->displacement < 0)
        report_negative(window, call, operands, extent);
    if (!window->extents.are_known)
        return true;
    struct span span = {
        .displacement = operands->displacement, .unit = extent->unit, .window_size = extent->size};
    span_measure(&span, &type->shape, target->count);
    if (span_is_inside(&span)) {
        check_alignment(window, call, operands, span.first, extent);
        return true;
    }
    if (holds_own_addresses(type, extent))
        report_finding(WINDOW_FINDING(window, RULE_TYPE_ABSOLUTE, call),
                       "%s's target datatype starts at %#" PRIx64 ", which is an address in this "
                       "process; rank %d's window has %" PRId64 " bytes",
                       call_name(call.call), type->shape.true_lb, operands->target, extent->size);
    else if (operands->displacement >= 0 || is_served)
        report_outside(window, call, operands, &span);
    /* Without a map the bounds are the library's, which count empty members, so the call goes on.
     */
    return !type->map && !is_served;
}
