/* Reads the program's memory, which it may wrongly have unmapped. */
#pragma once

#include <stdbool.h>

void safe_read_start(void);

/* False if `work` was cut short. */
bool safe_read(void (*work)(void *context), void *context);
