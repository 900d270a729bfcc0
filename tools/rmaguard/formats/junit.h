/* JUnit XML, for the test tab of a CI service. */
#pragma once

#include "arguments.h"
#include "journal/results.h"

/* Prints on stdout. */
void print_junit(const struct results *results, const struct arguments *arguments);
