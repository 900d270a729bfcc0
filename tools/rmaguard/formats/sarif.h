/* SARIF 2.1.0, for code scanning. */
#pragma once

#include "arguments.h"
#include "journal/results.h"

/* Prints on stdout. */
void print_sarif(const struct results *results, const struct arguments *arguments);
