#include "checker/arguments/bounds.h"

#include "checker/wording.h"
#include "os/pages.h"

#include <inttypes.h>
#include <stdio.h>

#define WRAP (INT64_C(1) << 32)

enum { HINT_SIZE = 160 };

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

static const char *likely_cause(const struct span *span, const struct datatype *type, char *hint) {
    const int64_t size = span->window_size;
    /* The size of one element, as the program would think of it. */
    const int64_t element =
        type->basic && type->basic->shape.extent > 1 ? type->basic->shape.extent : span->unit;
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
        snprintf(hint, HINT_SIZE, "the displacement counts units of %" PRId64 " bytes, not bytes",
                 span->unit);
    else if (points_to_elements)
        snprintf(hint, HINT_SIZE,
                 "the window's size is in bytes: %" PRId64 " looks like a number of %" PRId64
                 "-byte elements",
                 size, element);
    else if (fits_in_elements && span->end / 2 >= size)
        snprintf(hint, HINT_SIZE,
                 "the window's size is in bytes: this would fit if %" PRId64
                 " were a number of %" PRId64 "-byte elements",
                 size, element);
    else
        return NULL;
    return hint;
}

static COLD void report_outside(const struct operands *operands, const struct span *span) {
    const struct datatype *type = operands->sides[TARGET].lookup.type;
    char hint[HINT_SIZE];
    const struct byte_range bytes = {span->first, span->end, span->window_size, operands->target};
    const char *of_fortran = hint_of_default_integer(
        operands->call, span->displacement, span->window_size / (span->unit > 0 ? span->unit : 1));
    const struct raw_finding *raw =
        OPERATION_FINDING(operands, RULE_OUT_OF_BOUNDS,
                          .hint = of_fortran ? of_fortran : likely_cause(span, type, hint),
                          .bytes = span->overflows ? NULL : &bytes);
    if (span->overflows)
        report_finding(
            raw,
            "%s reaches outside rank %d's window: its bytes overflow 64 bits (displacement %" PRId64
            " x unit %" PRId64 "); the window has %" PRId64,
            operands->name, operands->target, span->displacement, span->unit, span->window_size);
    else
        report_finding(raw,
                       "%s reaches %s of rank %d's window: it %s bytes %" PRId64 "..%" PRId64
                       " (displacement %" PRId64 " x unit %" PRId64 "); the window has %" PRId64,
                       operands->name, span->first < 0 ? "before the start" : "past the end",
                       operands->target, operands->sends ? "writes" : "reads", span->first,
                       span->end - 1, span->displacement, span->unit, span->window_size);
}

static COLD void report_negative(const struct operands *operands, const struct extent *extent) {
    struct raw_finding *raw = OPERATION_FINDING(
        operands, RULE_DISP_NEGATIVE,
        .hint = hint_of_default_integer(operands->call, operands->displacement, INT32_MAX));
    if (extent->unit > 0 && has_wrapped(operands->displacement, extent))
        raw->hint = "it looks like a 32-bit wrap: compute the displacement as an MPI_Aint";
    report_finding(raw, "%s gives the negative displacement %" PRId64 " in rank %d's window",
                   operands->name, operands->displacement, operands->target);
}

void check_alignment(const struct operands *operands, int64_t offset, const struct extent *extent) {
    const struct datatype *type = operands->sides[TARGET].lookup.type;
    uint64_t bits = operands->form == FORM_TRANSFER ? 0 : type->misalignment;
    if (!bits)
        return;
    if (bits & (operands->sides[TARGET].count > 1 ? type->step_bits : type->map->step_bits))
        report_finding(OPERATION_FINDING(operands, RULE_ATOMIC_MISALIGNED,
                                         .hint = "pad the layout, so that each element is aligned"),
                       "%s's target layout has %s at distances that are no multiple of %" PRIu64,
                       operands->name, type->basic->name, bits + 1);
    if (!((uint64_t)offset & bits) ||
        !(((uint64_t)offset + (uint64_t)extent->base_remainder) & bits))
        return;
    report_finding(OPERATION_FINDING(operands, RULE_ATOMIC_MISALIGNED),
                   "%s reaches %s at byte %" PRId64 " of rank %d's window (displacement %" PRId64
                   " x unit %" PRId64 "), which is no multiple of %" PRIu64,
                   operands->name, type->basic->name, offset, operands->target,
                   operands->displacement, extent->unit, bits + 1);
}

static bool holds_own_addresses(const struct datatype *type, const struct extent *extent) {
    enum { LOWEST_DATA = 1 << 22 }; /* where a program that is not relocated begins */
    int64_t first = type->shape.true_lb;
    return first >= LOWEST_DATA && first > extent->size &&
           pages_are_accessible((uintptr_t)first, (uintptr_t)first + 1);
}

bool check_bounds(const struct operands *operands, bool is_refused) {
    const struct operand *target = &operands->sides[TARGET];
    const struct datatype *type = target->lookup.type;
    const struct extent *extent = extent_of(&operands->window->extents, operands->target);
    if (operands->displacement < 0)
        report_negative(operands, extent);
    if (!operands->window->extents.are_known)
        return true;
    struct span span = {
        .displacement = operands->displacement, .unit = extent->unit, .window_size = extent->size};
    span_measure(&span, &type->shape, target->count);
    if (span_is_inside(&span)) {
        check_alignment(operands, span.first, extent);
        return true;
    }
    if (holds_own_addresses(type, extent))
        report_finding(OPERATION_FINDING(operands, RULE_TYPE_ABSOLUTE),
                       "%s's target datatype starts at %#" PRIx64 ", which is an address in this "
                       "process; rank %d's window has %" PRId64 " bytes",
                       operands->name, type->shape.true_lb, operands->target, extent->size);
    else if (operands->displacement >= 0 || is_refused)
        report_outside(operands, &span);
    /* Without a map the bounds are the library's, and count empty members: the call goes on. */
    return !type->map && !is_refused;
}
