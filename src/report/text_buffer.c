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
    static char line[BUFSIZ];
    line_by_line = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_line});
    if (line_by_line)
        setvbuf(line_by_line, line, _IOLBF, sizeof line);
}

FILE *text_buffer_open(struct text_buffer *buffer) {
    *buffer = (struct text_buffer){0};
    buffer->out = open_memstream(&buffer->text, &buffer->length);
    return buffer->out ? buffer->out : line_by_line ? line_by_line : stderr;
}

void text_buffer_print(struct text_buffer *buffer) {
    if (buffer->out && fclose(buffer->out) == 0)
        write_to_stderr(buffer->text, buffer->length);
    free(buffer->text);
    drain_stream(STDERR_FILENO);
}
