#include "checker/deadlock/folder_schedule.h"

#include "os/clock.h"
#include "util/arithmetic.h"

#define FIRST_DELAY (10 * SECOND)
/* An inquiry must last long enough for every host to hear of it. */
#define LONGEST_PAUSE (16 * SECOND)

enum { MOST_DOUBLINGS = 4 };

/* A proof should come well before the stall time's message that there is none. */
static uint64_t delay_of(const struct host_wait *wait) {
    uint64_t third = (uint64_t)wait->stall_time * SECOND / 3;
    return (third ? smaller(third, FIRST_DELAY) : FIRST_DELAY)
           << smaller(wait->earlier_visits, MOST_DOUBLINGS);
}

bool folder_visit_is_due(struct folder_schedule *schedule, const struct host_wait *wait,
                         uint64_t now) {
    bool is_first = !schedule->next_ns && now - wait->since_ns >= delay_of(wait);
    if (is_first || wait->is_urgent || wait->is_idle != schedule->was_idle)
        *schedule = (struct folder_schedule){now, now, wait->is_idle};
    if (!schedule->next_ns || now < schedule->next_ns)
        return false;
    schedule->next_ns = now + smaller((now - schedule->hurried_ns) / 2, LONGEST_PAUSE);
    return true;
}
