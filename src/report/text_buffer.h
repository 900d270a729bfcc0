/* Text is gathered and written to stderr at once, so that ranks' reports do not mingle. */
#pragma once

#include <stdio.h>

struct page {
    FILE *out;
    char *text;
    size_t length;
};

/* While there is memory. */
void page_prepare(void);

/* Without memory, the text goes out line by line. */
FILE *page_open(struct page *page);

void page_print(struct page *page);
