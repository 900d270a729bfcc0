/* The mismatches behind a deadlock, whose control messages no rank can read any more. */
#pragma once

#include "checker/deadlock/global_snapshot.h"

void report_causes(const struct global_snapshot *snapshots, const int *cycle, size_t length);
