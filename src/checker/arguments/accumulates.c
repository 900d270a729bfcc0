#include "checker/arguments/accumulates.h"

#include "checker/wording.h"

#include <inttypes.h>

void check_op(const struct operands *operands) {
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
            report_finding(raw, "%s has %s in the %s and %s in the %s", operands->name,
                           common->name, role_names[first], basic->name, role_names[role]);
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
void check_accumulated_types(const struct operands *operands) {
    static const char *const op_names[] = {EACH_REDUCTION(NAME_OF_OP)};
    const struct datatype *type = operands->sides[TARGET].lookup.type;
    if (operands->form == FORM_COMPARE_AND_SWAP) {
        if (!(type->uses >> USE_IN_COMPARE_AND_SWAP & 1))
            report_finding(OPERATION_FINDING(operands, RULE_CAS_TYPE,
                                             .grading = grade(type, USE_IN_COMPARE_AND_SWAP)),
                           "MPI_Compare_and_swap is given %s, which is no integer, logical or byte",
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
