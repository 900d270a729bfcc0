/* Text is gathered and written to stderr at once, so that ranks' reports do not mingle. */
#pragma once

#include <stdio.h>

struct page {
    FILE *out;
    char *text;
    size_t length;
};

/* Without memory, it is stderr itself. */
FILE *page_open(struct page *page);

void page_print(struct page *page);
