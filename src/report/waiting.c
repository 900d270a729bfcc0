#include "report/waiting.h"

#include "os/stderr.h"
#include "report/describe.h"
#include "report/journal.h"
#include "report/text.h"

#include <stdlib.h>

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

void waiting_print(const char *headline, const struct related_location *locations, size_t count) {
    char *text = NULL;
    size_t length = 0;
    FILE *page = open_memstream(&text, &length);
    if (!page)
        return;
    struct description *description = description_borrow();
    describe_locations(locations, count, description);
    text_print_waiting(page, headline, description->sites, description->finding.site_count);
    description_return();
    if (fclose(page) == 0)
        write_to_stderr(text, length);
    free(text);
}
