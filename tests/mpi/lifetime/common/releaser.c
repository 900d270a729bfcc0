#include "lifetime/common/releaser.h"

#include <stdlib.h>

void release_in_a_library(void *block) {
    free(block); // site: library_free
}
