/* SARIF 2.1.0, for code scanning. */
#pragma once

#include "arguments.h"
#include "journal/results.h"

/* On stdout. */
void print_sarif(const struct results *results, const struct arguments *arguments);
