/* The report of an examination, on stdout. */
#pragma once

#include "examination.h"

void examination_print_text(const struct examination *examination);
void examination_print_json(const struct examination *examination);
