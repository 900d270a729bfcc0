#include "report/text_buffer.h"

#include "os/stderr.h"

#include <stdlib.h>
#include <unistd.h>

static FILE *line_by_line;

static ssize_t write_line(void *unused, const char *bytes, size_t length) {
    (void)unused;
    write_to_stderr(bytes, length);
    return (ssize_t)length;
}

void text_buffer_prepare(void) {
    static char buffer[BUFSIZ];
    line_by_line = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_line});
    if (line_by_line)
        setvbuf(line_by_line, buffer, _IOLBF, sizeof buffer);
}

FILE *text_buffer_open(struct text_buffer *page) {
    *page = (struct text_buffer){0};
    page->out = open_memstream(&page->text, &page->length);
    return page->out ? page->out : line_by_line ? line_by_line : stderr;
}

void text_buffer_print(struct text_buffer *page) {
    if (page->out && fclose(page->out) == 0)
        write_to_stderr(page->text, page->length);
    free(page->text);
    drain_stream(STDERR_FILENO);
}
