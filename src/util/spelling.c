#include "util/spelling.h"

#include "util/arithmetic.h"

#include <string.h>
#include <strings.h>

size_t edit_distance(const char *typed, const char *known) {
    size_t length = strnlen(known, LONGEST_NAME);
    size_t row[LONGEST_NAME + 1];
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (size_t i = 0; typed[i]; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t replace = diagonal + (strncasecmp(&typed[i], &known[j - 1], 1) != 0);
            diagonal = row[j];
            row[j] = smaller(replace, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}
