#include "checker/arguments/creation.h"

#include "checker/wording.h"

#include <inttypes.h>
#include <stdlib.h>

void check_size(struct callsite call, int64_t size) {
    enum { SMALL = 1 << 24 };
    const char *wrap = "it looks like a 32-bit wrap: compute the size as an MPI_Aint";
    if (size < 0)
        report_finding(CALL_FINDING(RULE_CREATE_ARGS, call,
                                    .hint = size >= INT32_MIN && size < -SMALL
                                                ? wrap
                                                : hint_of_default_integer(call, size, INT32_MAX)),
                       "%s is given a size of %" PRId64, call_name(call.call), size);
}

void check_unit(struct callsite call, int64_t unit) {
    if (unit <= 0)
        report_finding(CALL_FINDING(RULE_CREATE_ARGS, call),
                       "%s is given a displacement unit of %" PRId64, call_name(call.call), unit);
}

void report_communicator(struct callsite call, bool is_null) {
    report_finding(CALL_FINDING(RULE_CREATE_ARGS, call), "%s is given %s", call_name(call.call),
                   is_null ? "MPI_COMM_NULL" : "an intercommunicator");
}

void check_alignment_key(struct callsite call, const char *value) {
    char *rest = NULL;
    long long alignment = strtoll(value, &rest, 10);
    if (*value && (*rest || alignment <= 0 || (alignment & (alignment - 1))))
        report_finding(CALL_FINDING(RULE_INFO_ALIGNMENT, call),
                       "%s is given mpi_minimum_memory_alignment=%s, which is no power of two",
                       call_name(call.call), value);
}

static enum grading grade(enum promise promise) {
    return promise == PROMISE_USED ? AS_RULED : AS_WARNING;
}

static void check_sameness(const struct raw_finding *raw, const char *key, const char *noun,
                           struct range promises, struct range values) {
    const char *name = call_name(raw->call.call);
    if (values.least != values.most)
        report_finding(raw,
                       "%s is given %s=true, but the ranks' %s go from %" PRId64 " to %" PRId64,
                       name, key, noun, values.least, values.most);
    else if (promises.least == PROMISE_NONE)
        report_finding(raw, "%s is given %s=true on some ranks only", name, key);
}

void check_argument_ranges(struct callsite call, const struct creation_arguments *own,
                           const struct argument_ranges *ranges) {
    if (own->same_size)
        check_sameness(CALL_FINDING(RULE_INFO_SAME_SIZE, call, .grading = grade(own->same_size)),
                       "same_size", "sizes", ranges->same_size, ranges->size);
    if (own->same_unit)
        check_sameness(
            CALL_FINDING(RULE_INFO_SAME_DISP_UNIT, call, .grading = grade(own->same_unit)),
            "same_disp_unit", "units", ranges->same_unit, ranges->unit);
    if (own->has_granularity && ranges->granularity.least != ranges->granularity.most)
        report_finding(
            CALL_FINDING(RULE_INFO_GRANULARITY, call, .grading = grade(own->has_granularity)),
            "%s is given values of mpi_accumulate_granularity from %" PRId64 " to %" PRId64,
            call_name(call.call), ranges->granularity.least, ranges->granularity.most);
}

static enum promise no_locks_of(const struct window *window, int target) {
    const struct extents *extents = &window->extents;
    enum promise own = load_relaxed(extents->own_no_locks);
    if (load_relaxed(extents->has_new_info) &&
        (own == PROMISE_NONE || load_relaxed(extents->own_no_locks_is_new)))
        return own;
    return target == ALL_TARGETS ? extents->any_no_locks
                                 : (enum promise)extent_of(extents, target)->no_locks;
}

void check_no_locks(struct window *window, struct callsite call, int target) {
    enum promise promise = no_locks_of(window, target);
    if (promise)
        report_finding(WINDOW_FINDING(window, RULE_INFO_NO_LOCKS, call, .grading = grade(promise)),
                       "%s of %s, although the window was given no_locks=true",
                       call_name(call.call), name_locked(target).text);
}

void report_assertion(struct window *window, struct callsite call, int assertion, int stray_bits,
                      const char *allowed) {
    report_finding(WINDOW_FINDING(window, RULE_ASSERT_INVALID, call),
                   "%s asserts %#x, with the bits %#x that it does not take; it takes only %s",
                   call_name(call.call), (unsigned)assertion, (unsigned)stray_bits, allowed);
}
