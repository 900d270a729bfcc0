/* What rmaguard says about itself, as opposed to findings. Never on stdout. */
#pragma once

#include "base/compiler.h"

#include <stdbool.h>
#include <stddef.h>

/* Prints "rmaguard: ...\n" on stderr in one write, so that ranks' lines do not mingle. */
void say(const char *format, ...) PRINTF(1, 2);

/* Retries short and interrupted writes. On failure errno tells why. */
bool write_all(int fd, const char *bytes, size_t length);

/* Gives a launcher a moment to read: an abort discards what is still in the pipe. */
void drain_stream(int fd);

/* Only when the process is about to end. */
void flush_program_output(void);
