#include "checker/arguments/buffers.h"

#include "checker/arguments/datatypes.h"
#include "checker/wording.h"
#include "os/pages.h"
#include "state/types/overlap.h"

#include <inttypes.h>

/* Holes need not be memory, so of a layout that has any only the ends are looked up. */
static bool is_accessible(const struct piece *row, int64_t first, int64_t end, bool asks_kernel) {
    /* A negative address may be a tagged pointer, which only the kernel can tell. */
    if (!asks_kernel && first >= 0)
        return first >= LOWEST_ADDRESS;
    if (end - first == row->count * row->child->size)
        return pages_are_accessible((uintptr_t)first, (uintptr_t)end);
    return pages_are_accessible((uintptr_t)first, (uintptr_t)first + 1) &&
           pages_are_accessible((uintptr_t)end - 1, (uintptr_t)end);
}

enum buffer_state { BUFFER_WITHOUT_LAYOUT, BUFFER_IN_ORDER, BUFFER_INVALID };

static enum buffer_state check_buffer(const struct operands *operands, const struct operand *buffer,
                                      const char *name, bool asks_kernel, bool is_written) {
    struct piece row;
    int64_t first = 0;
    int64_t end = 0;
    if (!operand_layout(buffer, (int64_t)buffer->address, &row) ||
        !piece_bounds(&row, &first, &end))
        return BUFFER_WITHOUT_LAYOUT;
    const char *fault = buffer->address ? "is not accessible memory" : "is NULL";
    if (is_accessible(&row, first, end, asks_kernel)) {
        if (!asks_kernel || !is_written || page_is_writable((uintptr_t)first))
            return BUFFER_IN_ORDER;
        fault = "is read-only";
    }
    report_finding(OPERATION_FINDING(operands, RULE_BUFFER_INVALID),
                   "%s's %s buffer %s: its data is at %#" PRIx64 "..%#" PRIx64, operands->name,
                   name, fault, first, end - 1);
    return BUFFER_INVALID;
}

static void check_apart(const struct operands *operands) {
    struct piece rows[2];
    for (enum role role = ORIGIN; role <= RESULT; role++)
        operand_layout(&operands->sides[role], (int64_t)operands->sides[role].address, &rows[role]);
    enum overlap_verdict verdict = overlap_between(&rows[ORIGIN], &rows[RESULT]);
    if (verdict == TOO_COMPLEX)
        note_complex_layout(operands);
    if (verdict == OVERLAPPING)
        report_finding(
            OPERATION_FINDING(operands, RULE_RESULT_OVERLAP),
            "%s's origin buffer at %#" PRIxPTR " overlaps its result buffer at %#" PRIxPTR,
            operands->name, operands->sides[ORIGIN].address, operands->sides[RESULT].address);
}

bool check_buffers(const struct operands *operands, bool asks_kernel) {
    const struct operand *sides = operands->sides;
    const struct operand compared = {operands->compare, operands->form == FORM_COMPARE_AND_SWAP,
                                     sides[ORIGIN].lookup};
    enum buffer_state result =
        check_buffer(operands, &sides[RESULT], name_role(RESULT), asks_kernel, true);
    enum buffer_state origin =
        check_buffer(operands, &sides[ORIGIN], name_role(ORIGIN), asks_kernel, false);
    enum buffer_state compare = check_buffer(operands, &compared, "compare", asks_kernel, false);
    if (origin == BUFFER_IN_ORDER && result == BUFFER_IN_ORDER)
        check_apart(operands);
    return result != BUFFER_INVALID && origin != BUFFER_INVALID && compare != BUFFER_INVALID;
}
