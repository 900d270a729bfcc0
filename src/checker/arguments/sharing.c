#include "checker/arguments/sharing.h"

#include "checker/wording.h"

void report_spanning_hosts(struct callsite call, int ranks, int ranks_here, bool served) {
    struct raw_finding raw = {.rule = RULE_SHARED_NOT_SHAREABLE,
                              .call = call,
                              .repaired = served,
                              .grading = served ? AS_NOTE : AS_RULED};
    report_finding(&raw, "%s spans hosts: %d of its %d ranks share this host's memory%s",
                   call_name(call.call), ranks_here, ranks,
                   served ? ", and RMA reaches the others" : "");
}

void report_not_served(struct window *window, struct callsite call, const char *reason) {
    if (window)
        report_finding(WINDOW_FINDING(window, RULE_WINDOW_NOT_SERVED, call),
                       "from this %s on, operations go to the library: %s", call_name(call.call),
                       reason);
    else
        report_finding(&(struct raw_finding){.rule = RULE_WINDOW_NOT_SERVED, .call = call},
                       "%s is left to the library: %s", call_name(call.call), reason);
}

void report_remote_access(struct window *window, const struct remote_access *remote) {
    struct callsite place = {.address = remote->access->stack[0], .thread = remote->access->thread};
    report_finding(
        WINDOW_FINDING(window, RULE_SHARED_REMOTE_ACCESS, place, .access = remote->access,
                       .related = {{"query", "pointer given", remote->query}}),
        "rank %d on host %s loads or stores byte %zu of the segment of rank %d on host %s, "
        "with which it shares no memory",
        window->rank, remote->own_host, remote->offset, remote->target, remote->target_host);
}
