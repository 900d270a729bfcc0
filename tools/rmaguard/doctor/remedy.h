/* What to do about a probe's result. */
#pragma once

#include "examination.h"

/* NULL unless the result is a failure or a warning. One line for each way out. The caller frees it.
 */
char *remedy_for(const struct examination *examination, int probe);
