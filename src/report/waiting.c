#include "report/waiting.h"

#include "report/describe.h"
#include "report/journal.h"
#include "report/symbols/symbols.h"
#include "report/text.h"
#include "report/text_buffer.h"

void waiting_record(const struct related_location *locations, size_t count) {
    if (!journal_is_open())
        return;
    struct description *description = description_borrow();
    describe_locations(locations, count, description);
    journal_waiting(description->sites, description->finding.site_count);
    description_return();
}

void waiting_withdraw(void) {
    journal_waiting(NULL, 0);
}

void waiting_record_epochs(window_namer *name_of) {
    description_borrow();
    symbols_begin(true);
    history_capture(0);
    history_write(NULL, name_of, NULL);
    description_return();
}

void waiting_print(const char *headline, const struct related_location *locations, size_t count) {
    struct text_buffer text;
    struct description *description = description_borrow();
    describe_locations(locations, count, description);
    text_print_waiting(text_buffer_open(&text), headline, description->sites,
                       description->finding.site_count);
    description_return();
    text_buffer_print(&text);
}
