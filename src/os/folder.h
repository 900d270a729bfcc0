/* Making folders. */
#pragma once

#include <stdbool.h>

/* Like mkdir -p, and safe when many processes do it at once. On failure errno tells why. */
bool make_folders(const char *path);
