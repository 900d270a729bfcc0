/* Memory for what other ranks would wait for in vain: from malloc, or else from a small reserve. */
#pragma once

#include <stddef.h>

/* All zeros. NULL if neither has it. */
void *reserve_allocate(size_t size);

/* Also for blocks that are malloc's own. */
void reserve_free(void *block);
