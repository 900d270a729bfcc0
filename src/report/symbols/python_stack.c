#include "report/symbols/python_stack.h"

#include "report/symbols/kept_text.h"
#include "report/symbols/python_places.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BEFORE_FILE "  File \""
#define BEFORE_LINE "\", line "
#define BEFORE_FUNCTION " in "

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
static const char *keep_unescaped(char *text, const char *end) {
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
    return keep_text(text, (size_t)(out - text));
}

static bool parse_frame(char *text, struct frame *frame) {
    char *file_end = strstr(text, BEFORE_LINE);
    char *function = file_end ? strstr(file_end, BEFORE_FUNCTION) : NULL;
    if (strncmp(text, BEFORE_FILE, strlen(BEFORE_FILE)) != 0 || !function)
        return false;
    unsigned line = (unsigned)strtoul(file_end + strlen(BEFORE_LINE), NULL, 10);
    function += strlen(BEFORE_FUNCTION);
    const char *name = keep_unescaped(function, function + strcspn(function, "\n"));
    const char *file = line ? keep_unescaped(text + strlen(BEFORE_FILE), file_end) : NULL;
    *frame = python_frame(file, file ? line : 0, name);
    return true;
}

/* The traceback that faulthandler writes is the only way to a frame's caller without the GIL. */
size_t python_callers(struct frame *frames, size_t capacity) {
    int fd = memfd_create("rmaguard-traceback", MFD_CLOEXEC);
    if (fd < 0)
        return 0;
    python_dump_traceback(fd);
    FILE *traceback = lseek(fd, 0, SEEK_SET) == 0 ? fdopen(fd, "r") : NULL;
    if (!traceback) {
        close(fd);
        return 0;
    }
    char *text = NULL;
    size_t size = 0;
    size_t count = 0;
    for (bool is_caller = false; count < capacity && getline(&text, &size, traceback) > 0;)
        if (parse_frame(text, &frames[count])) {
            count += is_caller;
            is_caller = true;
        }
    free(text);
    fclose(traceback);
    return count;
}
