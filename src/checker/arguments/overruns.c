#include "checker/arguments/overruns.h"

#include "checker/observer.h"
#include "mpi/job.h"
#include "os/modules.h"
#include "os/pages.h"
#include "os/static_objects.h"
#include "report/raw_finding.h"
#include "state/heap_blocks.h"

#include <inttypes.h>
#include <stdio.h>

static bool checks_every_operation;

struct buffer_check {
    const struct window *window;
    struct callsite call;
    const char *role;
    const struct datatype *type;
    uintptr_t first;
    uintptr_t end;
};

/* A buffer that is not even accessible breaks another rule. */
static void report(const struct buffer_check *check, uintptr_t end, const char *object) {
    if (check->end <= end || !pages_are_accessible(check->first, check->end))
        return;
    const uint64_t bytes = check->end - check->first;
    report_finding(WINDOW_FINDING(check->window, RULE_BUFFER_OVERRUN, check->call),
                   "%s's %s buffer has %" PRIu64 " bytes (%" PRIu64
                   " x %s), but %s ends after %" PRIuPTR,
                   call_name(check->call.call), check->role, bytes, bytes / check->type->flat_size,
                   check->type->name, object, end - check->first);
}

/* A search reads a file, so its answer is kept. Where there are many, a failure stands for what
 * lies between the variables of its page. */
static const struct static_object *variable_holding(uintptr_t address) {
    static _Thread_local struct answer {
        struct static_object variable;
        uint64_t unloads;
    } answers[8];
    static _Thread_local unsigned next;
    const uint64_t unloads = modules_ever_unloaded();
    for (const struct answer *each = answers; each < answers + COUNT_OF(answers); each++)
        if (each->unloads == unloads && each->variable.first <= address &&
            address < each->variable.end)
            return *each->variable.name ? &each->variable : NULL;
    struct answer *answer = &answers[next++ % COUNT_OF(answers)];
    const uintptr_t width = checks_every_operation ? SMALLEST_PAGE : 1;
    *answer =
        (struct answer){{address / width * width, (address / width + 1) * width, ""}, unloads};
    return static_object_holding(address, &answer->variable) ? &answer->variable : NULL;
}

/* A derived type may join separate variables, so only predefined ones are checked. */
static void check_buffer(struct buffer_check check, const struct data *data, int64_t bytes) {
    if (bytes <= 0 || !data->flat || !datatype_is_predefined(data->known))
        return;
    check.type = data->known;
    check.first = (uintptr_t)data->address;
    check.end = check.first + (uint64_t)bytes;
    struct heap_block block;
    const struct static_object *variable = NULL;
    const uintptr_t frame_end = end_of_frame_holding(data->address).stack;
    if (frame_end) {
        report(&check, frame_end, "its function's stack frame");
    } else if (heap_block_holding(check.first, &block)) {
        if (check.end > block.end)
            report(&check, heap_block_present_end(&block), "its heap block");
    } else if (module_path(data->address) && (variable = variable_holding(check.first))) {
        char name[sizeof variable->name + 16];
        snprintf(name, sizeof name, "the variable %s", variable->name);
        report(&check, variable->end, name);
    }
}

static NOINLINE void check_operation(const struct window *window, struct callsite call,
                                     const struct operation *operation) {
    struct transfer transfer;
    if (!window_has_rank(window, operation->target) ||
        operation_describe(operation, &transfer) != MPI_SUCCESS)
        return;
    check_buffer((struct buffer_check){window, call, .role = "origin"}, &transfer.origin,
                 transfer.origin.bytes);
    if (operation_fetches(operation))
        check_buffer((struct buffer_check){window, call, .role = "result"}, &transfer.result,
                     transfer.target.bytes);
}

void check_first_for_overruns(const struct window *window, struct callsite call,
                              const struct operation *operation) {
    if (!checks_every_operation)
        check_operation(window, call, operation);
}

static int on_call(struct call_context *call) {
    if (call->operation && call->window && job.active)
        check_operation(call->window, place_of(call), call->operation);
    return call_proceed(call);
}

void overruns_install(void) {
    checks_every_operation = true;
    observer_add((struct observer){on_call, NULL});
}
