#include "allocate.h"

#include "common/options.h"
#include "os/stderr.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void out_of_memory(void) {
    say("out of memory");
    exit(STATUS_USAGE);
}

void *checked(void *allocated) {
    if (!allocated)
        out_of_memory();
    return allocated;
}

void *allocate(size_t count, size_t size) {
    return checked(calloc(count ? count : 1, size));
}

char *copy_of(const char *text) {
    return checked(strdup(text));
}

PRINTF(1, 0) static char *formatted_list(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        out_of_memory();
    return text;
}

char *formatted(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted_list(format, arguments);
    va_end(arguments);
    return text;
}

void append(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *tail = formatted_list(format, arguments);
    va_end(arguments);
    char *whole = formatted("%s%s", *text ? *text : "", tail);
    free(tail);
    free(*text);
    *text = whole;
}
