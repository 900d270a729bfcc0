/* The profile on one screen. */
#pragma once

#include "profile/profile.h"

#include <stdio.h>

/* With `is_whole`, every call site, window and cause. */
void print_profile(FILE *out, const struct profile *profile, bool is_whole);
