#include "checker/arguments/creation.h"

#include "checker/wording.h"

#include <inttypes.h>
#include <stdlib.h>

#define ALARM(broken, ...) (&(struct alarm){.rule = (broken), .call = call, __VA_ARGS__})

void check_size(struct callsite call, int64_t size) {
    enum { SMALL = 1 << 24 };
    const char *wrap = "it looks like a 32-bit wrap: compute the size as an MPI_Aint";
    if (size < 0)
        alarm_raise(
            ALARM(RULE_CREATE_ARGS, .hint = size >= INT32_MIN && size < -SMALL ? wrap : NULL),
            "%s is given a size of %" PRId64, call_name(call.call), size);
}

void check_unit(struct callsite call, int64_t unit) {
    if (unit <= 0)
        alarm_raise(ALARM(RULE_CREATE_ARGS), "%s is given a displacement unit of %" PRId64,
                    call_name(call.call), unit);
}

void report_communicator(struct callsite call, bool is_null) {
    alarm_raise(ALARM(RULE_CREATE_ARGS), "%s is given %s", call_name(call.call),
                is_null ? "MPI_COMM_NULL" : "an intercommunicator");
}

void check_alignment_key(struct callsite call, const char *value) {
    char *rest = NULL;
    long long alignment = strtoll(value, &rest, 10);
    if (*value && (*rest || alignment <= 0 || (alignment & (alignment - 1))))
        alarm_raise(ALARM(RULE_INFO_ALIGNMENT),
                    "%s is given mpi_minimum_memory_alignment=%s, which is no power of two",
                    call_name(call.call), value);
}

static enum grading grade(enum promise promise) {
    return promise == PROMISE_USED ? AS_RULED : AS_WARNING;
}

static void check_sameness(const struct alarm *alarm, const char *key, const char *noun,
                           struct range promises, struct range values) {
    const char *name = call_name(alarm->call.call);
    if (values.least != values.most)
        alarm_raise(alarm, "%s is given %s=true, but the ranks' %s go from %" PRId64 " to %" PRId64,
                    name, key, noun, values.least, values.most);
    else if (promises.least == PROMISE_NONE)
        alarm_raise(alarm, "%s is given %s=true on some ranks only", name, key);
}

void check_terms(struct callsite call, const struct terms *own, const struct spread *spread) {
    if (own->same_size)
        check_sameness(ALARM(RULE_INFO_SAME_SIZE, .grading = grade(own->same_size)), "same_size",
                       "sizes", spread->same_size, spread->size);
    if (own->same_unit)
        check_sameness(ALARM(RULE_INFO_SAME_DISP_UNIT, .grading = grade(own->same_unit)),
                       "same_disp_unit", "units", spread->same_unit, spread->unit);
    if (own->has_granularity && spread->granularity.least != spread->granularity.most)
        alarm_raise(ALARM(RULE_INFO_GRANULARITY, .grading = grade(own->has_granularity)),
                    "%s is given values of mpi_accumulate_granularity from %" PRId64 " to %" PRId64,
                    call_name(call.call), spread->granularity.least, spread->granularity.most);
}

static enum promise no_locks_of(const struct window *window, int target) {
    const struct extents *extents = &window->extents;
    enum promise own = PEEK(extents->own_no_locks);
    if (PEEK(extents->has_new_info) && (own == PROMISE_NONE || PEEK(extents->own_no_locks_is_new)))
        return own;
    return target == ALL_TARGETS ? extents->any_no_locks
                                 : (enum promise)extent_of(extents, target)->no_locks;
}

void check_no_locks(struct window *window, struct callsite call, int target) {
    enum promise promise = no_locks_of(window, target);
    if (promise)
        alarm_raise(WINDOW_ALARM(window, RULE_INFO_NO_LOCKS, call, .grading = grade(promise)),
                    "%s of %s, although the window was given no_locks=true", call_name(call.call),
                    name_locked(target).text);
}

void report_assertion(struct window *window, struct callsite call, int assertion, int stray_bits,
                      const char *allowed) {
    alarm_raise(WINDOW_ALARM(window, RULE_ASSERT_INVALID, call),
                "%s asserts %#x, with the bits %#x that it does not take; it takes only %s",
                call_name(call.call), (unsigned)assertion, (unsigned)stray_bits, allowed);
}
