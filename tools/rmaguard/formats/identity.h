/* Names findings so that a CI service knows them again after an edit or in another checkout. A
 * journal's fingerprint cannot: it is made of offsets. */
#pragma once

#include "journal/sources.h"

struct identity {
    char text[sizeof "0123456789abcdef:18446744073709551615"];
};

/* One for each entry, in their order, and no two alike. The caller frees the array. */
struct identity *identify_entries(const struct results *results, struct sources *sources);
