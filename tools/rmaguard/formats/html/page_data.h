/* What the HTML page's script draws from. Its shape is private to the two. */
#pragma once

#include "journal/sources.h"

json_t *page_data(const struct results *results, struct sources *sources);
