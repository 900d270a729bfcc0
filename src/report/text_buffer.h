/* Text is gathered and written to stderr at once, so that ranks' reports do not mingle. */
#pragma once

#include <stdio.h>

struct text_buffer {
    FILE *out;
    char *text;
    size_t length;
};

/* Call this while there is still memory. */
void text_buffer_prepare(void);

/* Without memory, the text goes out line by line. */
FILE *text_buffer_open(struct text_buffer *buffer);

void text_buffer_print(struct text_buffer *buffer);
