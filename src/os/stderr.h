/* What rmaguard says about itself, as opposed to findings. Never on stdout. */
#pragma once

#include "util/compiler.h"

#include <stdbool.h>
#include <stddef.h>

/* Prints "rmaguard: ...\n" on stderr in one write, so that ranks' lines do not mingle. */
void say(const char *format, ...) PRINTF(1, 2);

/* From now on "stderr" is the file that descriptor 2 is on at this moment, whatever the program
 * later does with that number. Only the first call counts. */
void stderr_keep(void);

/* A descriptor that is on stderr now, or -1. Safe in a signal handler, as the next two are. */
int stderr_descriptor(void);

void write_to_stderr(const char *bytes, size_t length);

/* Retries short and interrupted writes, and raises no signal. On failure errno tells why. */
bool write_all(int fd, const char *bytes, size_t length);

/* Gives a launcher a moment to read: an abort discards what is still in the pipe.
 * STDERR_FILENO stands for stderr, wherever that is. */
void drain_stream(int fd);

/* Only when the process is about to end. */
void flush_program_output(void);
