#include "records.h"

#include "os/stderr.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

_Atomic int record_stage;

void record_list(int rank, enum record kind, const char *format, va_list arguments) {
    char line[LONGEST_RECORD];
    size_t length = (size_t)snprintf(line, sizeof line, RECORD_MARK "%d %d %c ", record_stage, rank,
                                     (char)kind);
    vsnprintf(line + length, sizeof line - length, format, arguments);
    for (; line[length]; length++)
        if (line[length] == '\n')
            line[length] = ' ';
    line[length++] = '\n';
    write_all(STDOUT_FILENO, line, length);
}

void record(int rank, enum record kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    record_list(rank, kind, format, arguments);
    va_end(arguments);
}
