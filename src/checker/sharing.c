#include "checker/sharing.h"

#include "report/alarm.h"

void report_spanning_hosts(struct callsite call, int ranks, int ranks_here, bool served) {
    struct alarm alarm = {
        .rule = RULE_SHARED_NOT_SHAREABLE, .call = call, .repaired = served, .as_note = served};
    alarm_raise(&alarm, "%s spans hosts: %d of its %d ranks share this host's memory%s",
                call_name(call.call), ranks_here, ranks,
                served ? ", and RMA reaches the others" : "");
}
