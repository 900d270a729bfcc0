/* The values in a journal's records. Strings stay the record's. */
#pragma once

#include "report/finding.h"

#include <jansson.h>

/* Each of these gives `otherwise` for a field that is absent, of another type or out of range. */
const char *text_field(const json_t *object, const char *key, const char *otherwise);
long long number_field(const json_t *object, const char *key, long long highest,
                       long long otherwise);
int choice(const json_t *value, const char *const *names, int count, int otherwise);

/* False if the field is absent, or no hexadecimal number. */
bool hex_field(const json_t *object, const char *key, uint64_t *number);

/* Returns one site for each of the array's objects. */
struct site *read_sites(const json_t *objects, int own_rank);
void free_site_list(const struct site *sites, size_t count);

/* Returns `bytes`, or NULL if the object is no range. */
const struct byte_range *read_bytes(json_t *object, struct byte_range *bytes);
