/* The mismatches behind a deadlock, whose letters nobody can read any more. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

void report_causes(const struct scene *scene, const int *cycle, size_t length);
