/* The whole profile as JSON. */
#pragma once

#include "profile/profile.h"

typedef json_t *site_converter(const struct site *site);

json_t *profile_json(const struct profile *profile, site_converter *convert);
