#include "fixups/window/notes.h"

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
