#include "profile/units.h"

#include <inttypes.h>
#include <stdio.h>

/* `units` ends with NULL, and each is 1000 times the one before. */
static struct quantity scaled(uint64_t number, const char *const *units) {
    struct quantity quantity;
    double value = (double)number;
    for (; value >= 999.5 && units[1]; units++)
        value /= 1000;
    const int decimals = number < 1000 ? 0 : (value < 9.995) + (value < 99.95);
    snprintf(quantity.text, sizeof quantity.text, "%.*f %s", decimals, value, *units);
    return quantity;
}

struct quantity time_text(uint64_t ns) {
    return scaled(ns, (const char *const[]){"ns", "us", "ms", "s", NULL});
}

struct quantity bytes_text(uint64_t bytes) {
    return scaled(bytes, (const char *const[]){"B", "kB", "MB", "GB", "TB", "PB", NULL});
}

struct quantity count_text(uint64_t count) {
    struct quantity quantity = {""};
    char digits[sizeof "18446744073709551615"];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0, at = 0; i < length && at < (int)sizeof quantity.text - 2; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            quantity.text[at++] = ',';
        quantity.text[at++] = digits[i];
    }
    return quantity;
}
