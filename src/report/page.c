#include "report/page.h"

#include "base/message.h"

#include <stdlib.h>
#include <unistd.h>

FILE *page_open(struct page *page) {
    *page = (struct page){0};
    page->out = open_memstream(&page->text, &page->length);
    return page->out ? page->out : stderr;
}

void page_print(struct page *page) {
    if (page->out && fclose(page->out) == 0)
        write_all(STDERR_FILENO, page->text, page->length);
    free(page->text);
    drain_stream(STDERR_FILENO);
}
