/* Quantities in about three digits. */
#pragma once

#include <stdint.h>

struct quantity {
    char text[24];
};

struct quantity time_text(uint64_t ns);
struct quantity bytes_text(uint64_t bytes);

/* Exact, with commas. */
struct quantity count_text(uint64_t count);
