/* One page that needs nothing else. Its script draws it from data in the page. */
#pragma once

#include "arguments.h"
#include "journal/results.h"

/* Prints on stdout. */
void print_html(const struct results *results, const struct arguments *arguments);
