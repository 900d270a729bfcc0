#include "checker/arguments/operands.h"

#include "checker/wording.h"
#include "os/pages.h"
#include "report/limits.h"
#include "state/types/overlap.h"

#include <inttypes.h>

static void check_op(const struct operands *operands) {
    const char *fault = NULL;
    if (operands->reduction == REDUCTIONS)
        fault = operands->op_is_null ? "MPI_OP_NULL" : "an operation that is not predefined";
    else if (operands->reduction == REDUCE_NO_OP && !operands->fetches)
        fault = "MPI_NO_OP, but fetches nothing";
    if (fault)
        report_finding(OPERATION_FINDING(operands, RULE_ACC_OP_INVALID), "%s is given %s",
                       operands->name, fault);
}

/* Returns the predefined type that all operands are made of, or NULL. */
static const struct datatype *check_one_basic_type(const struct operands *operands) {
    const struct raw_finding *raw = OPERATION_FINDING(operands, RULE_ACC_MIXED_TYPE);
    const struct datatype *common = NULL;
    enum role first = ORIGIN;
    for (enum role role = 0; role < ROLES; role++) {
        const struct operand *side = &operands->sides[role];
        if (operand_bytes(side) == 0 || !side->lookup.type->map)
            continue;
        const struct datatype *basic = side->lookup.type->basic;
        if (!basic) {
            report_finding(raw, "%s's %s datatype is built from several predefined types",
                           operands->name, role_names[role]);
            return NULL;
        }
        if (common && common != basic) {
            report_finding(
                raw, "%s needs one type throughout, but has %s in the %s and %s in the %s",
                operands->name, common->name, role_names[first], basic->name, role_names[role]);
            return NULL;
        }
        first = role;
        common = basic;
    }
    return common;
}

/* MPI_CHAR is for text, but the libraries' own tests compute with it. */
static enum grading grade(const struct datatype *type, unsigned use) {
    bool is_tolerated = type->group == GROUP_CHAR && uses_of_group(GROUP_C_INTEGER) >> use & 1;
    return is_tolerated ? AS_WARNING : AS_RULED;
}

#define NAME_OF_OP(name) "MPI_" #name,
static void check_accumulated_types(const struct operands *operands) {
    static const char *const op_names[] = {EACH_REDUCTION(NAME_OF_OP)};
    const struct datatype *type = operands->sides[TARGET].lookup.type;
    if (operands->form == FORM_COMPARE_AND_SWAP) {
        if (!(type->uses >> USE_IN_COMPARE_AND_SWAP & 1))
            report_finding(
                OPERATION_FINDING(operands, RULE_CAS_TYPE,
                                  .grading = grade(type, USE_IN_COMPARE_AND_SWAP)),
                "MPI_Compare_and_swap is given %s, which is not an integer, logical or byte type",
                type->name ? type->name : "a derived datatype");
        return;
    }
    if (operands->form == FORM_FETCH_AND_OP && !datatype_is_predefined(type)) {
        report_finding(OPERATION_FINDING(operands, RULE_FOP_TYPE),
                       "MPI_Fetch_and_op is given a derived datatype");
        return;
    }
    const struct datatype *basic = check_one_basic_type(operands);
    if (basic && operands->reduction < REDUCTIONS && !(basic->uses >> operands->reduction & 1))
        report_finding(OPERATION_FINDING(operands, RULE_ACC_OP_TYPE,
                                         .grading = grade(basic, operands->reduction)),
                       "%s applies %s to %s, for which it is not defined", operands->name,
                       op_names[operands->reduction], basic->name);
}

static enum usability check_operand(const struct operands *operands, enum role role) {
    const struct operand *operand = &operands->sides[role];
    static const char *const faults[] = {[TYPE_IS_NULL] = "is MPI_DATATYPE_NULL",
                                         [TYPE_IS_FREED] = "has been freed",
                                         [TYPE_IS_UNCOMMITTED] = "is not committed"};
    const struct type_lookup *lookup = &operand->lookup;
    if (operand->count < 0)
        report_finding(OPERATION_FINDING(operands, RULE_COUNT_NEGATIVE),
                       "%s's %s count is %" PRId64, operands->name, role_names[role],
                       operand->count);
    else if (lookup->fault)
        report_finding(OPERATION_FINDING(operands, RULE_TYPE_INVALID,
                                         .related = {{"freed", "datatype freed", lookup->freed}}),
                       "%s's %s datatype %s", operands->name, role_names[role],
                       faults[lookup->fault]);
    if (lookup->fault == TYPE_IS_FREED)
        return OPERANDS_DANGLING;
    return operand->count == 0 || lookup->type ? OPERANDS_USABLE : OPERANDS_UNUSABLE;
}

enum usability check_each_operand(const struct operands *operands) {
    enum usability worst = OPERANDS_USABLE;
    for (enum role role = 0; role < ROLES; role++) {
        enum usability usability = check_operand(operands, role);
        worst = usability > worst ? usability : worst;
    }
    check_op(operands);
    return worst;
}

static bool is_all(const struct piece *row, enum type_group group) {
    return row->child->basic && row->child->basic->group == group;
}

static void check_signatures(const struct operands *operands, enum role from, enum role to) {
    struct piece source;
    struct piece destination;
    if (!operand_layout(&operands->sides[from], 0, &source) ||
        !operand_layout(&operands->sides[to], 0, &destination) || is_all(&source, GROUP_PACKED) ||
        is_all(&destination, GROUP_PACKED))
        return;
    int64_t place = first_difference(&source, &destination, BY_NAME);
    if (place < 0)
        return;
    int64_t harmful_place = is_all(&source, GROUP_BYTE) || is_all(&destination, GROUP_BYTE)
                                ? -1
                                : first_difference(&source, &destination, BY_REPRESENTATION);
    struct raw_finding *raw = OPERATION_FINDING(operands, RULE_TYPE_MISMATCH);
    if (harmful_place >= 0) {
        place = harmful_place;
    } else {
        raw->grading = AS_NOTE;
        raw->hint = "the standard wants the same types on both sides, but every library moves "
                    "these unchanged";
    }
    report_finding(raw,
                   "%s's datatypes differ: element %" PRId64 " is %s in the %s and %s in the %s",
                   operands->name, place, basic_type_at(&source, place)->name, role_names[from],
                   basic_type_at(&destination, place)->name, role_names[to]);
}

static int64_t size_of(const struct operand *operand) {
    return operand->count ? operand->lookup.type->shape.size : 0;
}

static bool check_flow(const struct operands *operands, enum role from, enum role to) {
    const struct operand *source = &operands->sides[from];
    const struct operand *destination = &operands->sides[to];
    if (operands->form == FORM_TRANSFER && source->lookup.type != destination->lookup.type)
        check_signatures(operands, from, to);
    if (operand_bytes(source) <= operand_bytes(destination))
        return true;
    report_finding(OPERATION_FINDING(operands, RULE_TYPE_TRUNCATION),
                   "%s moves %" PRId64 " bytes from the %s (%" PRId64 " x %" PRId64 "), but the %s "
                   "holds %" PRId64 " (%" PRId64 " x %" PRId64 ")",
                   operands->name, operand_bytes(source), role_names[from], source->count,
                   size_of(source), role_names[to], operand_bytes(destination), destination->count,
                   size_of(destination));
    return false;
}

static void note_complex_layout(const struct operands *operands) {
    report_finding(OPERATION_FINDING(operands, RULE_TYPE_UNCHECKED),
                   "%s has a layout whose runs are too many and too far apart to compare",
                   operands->name);
}

/* The verdict is kept with the type: a search may take as long as moving the data many times. */
static void check_overlap(const struct operands *operands, enum role role) {
    const struct operand *operand = &operands->sides[role];
    struct datatype *type = operand->lookup.type;
    struct piece row;
    int64_t byte = 0;
    if (!type || operand->count <= load_relaxed(type->writable_count) ||
        !operand_layout(operand, 0, &row))
        return;
    int64_t known_bad = load_relaxed(type->overlapping_count);
    enum overlap_verdict verdict = OVERLAPPING;
    if (known_bad && operand->count >= known_bad)
        byte = load_relaxed(type->doubled_byte);
    else
        verdict = overlap_within(&row, &byte);
    if (verdict == TOO_COMPLEX)
        note_complex_layout(operands);
    if (verdict != OVERLAPPING) {
        store_relaxed(type->writable_count,
                      operand->count < type->safe_count ? operand->count : type->safe_count);
        return;
    }
    store_relaxed(type->doubled_byte, byte);
    if (!known_bad || operand->count < known_bad)
        store_relaxed(type->overlapping_count, operand->count);
    report_finding(OPERATION_FINDING(operands, RULE_TYPE_OVERLAP),
                   "%s writes byte %" PRId64 " of its %s layout twice (count %" PRId64
                   ", extent %" PRId64 ", true extent %" PRId64 ")",
                   operands->name, byte, role_names[role], operand->count, type->shape.extent,
                   type->shape.true_extent);
}

static void note_if_unchecked(const struct operands *operands, enum role role) {
    const struct operand *operand = &operands->sides[role];
    if (operand->count > 0 && !operand->lookup.type->map &&
        !atomic_exchange(&operand->lookup.type->is_noted, true))
        report_finding(OPERATION_FINDING(operands, RULE_TYPE_UNCHECKED),
                       "%s's %s datatype is checked only for its size and bounds: it nests deeper "
                       "than %d, has more than %d "
                       "irregular blocks, or cannot be read",
                       operands->name, role_names[role], MOST_TYPE_LEVELS, MOST_TYPE_PARTS);
}

bool check_datatypes(const struct operands *operands) {
    bool fits = true;
    for (enum role role = 0; role < ROLES; role++)
        note_if_unchecked(operands, role);
    if (operands->form != FORM_TRANSFER)
        check_accumulated_types(operands);
    if (operands->sends) {
        fits = check_flow(operands, ORIGIN, TARGET);
        check_overlap(operands, TARGET);
    }
    if (operands->fetches) {
        fits &= check_flow(operands, TARGET, RESULT);
        check_overlap(operands, RESULT);
    }
    return fits;
}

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
        check_buffer(operands, &sides[RESULT], role_names[RESULT], asks_kernel, true);
    enum buffer_state origin =
        check_buffer(operands, &sides[ORIGIN], role_names[ORIGIN], asks_kernel, false);
    enum buffer_state compare = check_buffer(operands, &compared, "compare", asks_kernel, false);
    if (origin == BUFFER_IN_ORDER && result == BUFFER_IN_ORDER)
        check_apart(operands);
    return result != BUFFER_INVALID && origin != BUFFER_INVALID && compare != BUFFER_INVALID;
}
