/* The profile as profile.js takes it. */
#pragma once

#include "profile/profile.h"

/* Null for NULL. */
json_t *profile_data(const struct profile *profile);
