#include "report/symbols/python_stack.h"

#include "report/symbols/kept_text.h"
#include "report/symbols/python_places.h"
#include "util/arithmetic.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BEFORE_FILE "  File \""
#define BEFORE_LINE "\", line "
#define BEFORE_FUNCTION " in "

/* Python dumps no more. */
enum { MOST_PYTHON_CALLERS = 99 };

struct frame python_frame(const char *file, unsigned line, const char *function) {
    return (struct frame){.file = file, .line = line, .function = function, .module = "python"};
}

/* Python stands for a byte that is not UTF-8 by one of these surrogates. */
static char *put_character(char *out, unsigned long code) {
    if (code < 0x80 || (code >= 0xdc80 && code <= 0xdcff)) {
        *out++ = (char)code;
        return out;
    }
    int following = code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    *out++ = (char)(0xff80U >> following | code >> 6 * following);
    while (following-- > 0)
        *out++ = (char)(0x80 | (code >> 6 * following & 0x3f));
    return out;
}

/* Undoes \xHH, \uHHHH and \UHHHHHHHH, in place: none is shorter than its UTF-8. */
static const char *unescape(char *text, const char *end) {
    char *out = text;
    for (const char *in = text; in < end;) {
        size_t digits = *in != '\\'    ? 0
                        : in[1] == 'x' ? 2
                        : in[1] == 'u' ? 4
                        : in[1] == 'U' ? 8
                                       : 0;
        if (digits == 0 || strspn(in + 2, "0123456789abcdef") < digits) {
            *out++ = *in++;
            continue;
        }
        char hex[sizeof "HHHHHHHH"] = "";
        memcpy(hex, in + 2, digits);
        out = put_character(out, strtoul(hex, NULL, 16));
        in += 2 + digits;
    }
    *out = '\0';
    return text;
}

/* The frame points into `text`. */
static bool parse_frame(char *text, struct frame *frame) {
    char *file_end = strstr(text, BEFORE_LINE);
    char *function = file_end ? strstr(file_end, BEFORE_FUNCTION) : NULL;
    if (strncmp(text, BEFORE_FILE, strlen(BEFORE_FILE)) != 0 || !function)
        return false;
    unsigned line = (unsigned)strtoul(file_end + strlen(BEFORE_LINE), NULL, 10);
    function += strlen(BEFORE_FUNCTION);
    const char *name = unescape(function, function + strcspn(function, "\n"));
    const char *file = line ? unescape(text + strlen(BEFORE_FILE), file_end) : NULL;
    *frame = python_frame(file, file ? line : 0, name);
    return true;
}

/* The traceback that faulthandler writes is the only way to a frame's caller without the GIL. */
size_t python_frames(struct python_traceback *traceback, struct frame *frames, size_t capacity) {
    int fd = memfd_create("rmaguard-traceback", MFD_CLOEXEC);
    if (fd < 0)
        return 0;
    python_dump_traceback(fd);
    ssize_t length = pread(fd, traceback->text, sizeof traceback->text - 1, 0);
    close(fd);
    traceback->text[length > 0 ? length : 0] = '\0';
    size_t count = 0;
    /* A last line that is cut off is left out. */
    for (char *line = traceback->text, *end; count < capacity && (end = strchr(line, '\n'));
         line = end + 1) {
        *end = '\0';
        count += parse_frame(line, &frames[count]);
    }
    return count;
}

static const char *keep(const char *text) {
    return text ? keep_text(text, strlen(text)) : NULL;
}

size_t python_callers(struct frame *frames, size_t capacity) {
    static struct python_traceback traceback;
    static struct frame all[1 + MOST_PYTHON_CALLERS];
    size_t count = python_frames(&traceback, all, 1 + smaller(capacity, MOST_PYTHON_CALLERS));
    for (size_t i = 1; i < count; i++) {
        const char *file = keep(all[i].file);
        frames[i - 1] = python_frame(file, file ? all[i].line : 0, keep(all[i].function));
    }
    return count ? count - 1 : 0;
}
