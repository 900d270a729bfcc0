#include "formats/legible.h"

#include "json_build.h"
#include "util/utf8.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

char *legible(const char *text) {
    char *copy = allocate(strlen(text) + 1, sizeof "\\xff" - 1);
    char *end = copy;
    for (char spelled[UTF8_SPELLING]; *text; end = stpcpy(end, spelled))
        text += utf8_spell(text, spelled);
    return copy;
}

json_t *legible_json(const char *text) {
    if (!text)
        return json_null();
    char *copy = legible(text);
    json_t *string = checked(json_string(copy));
    free(copy);
    return string;
}

json_t *legible_json_list(const json_t *texts) {
    json_t *list = checked(json_array());
    for (size_t i = 0; i < json_array_size(texts); i++)
        if (json_is_string(json_array_get(texts, i)))
            json_push(list, legible_json(json_string_value(json_array_get(texts, i))));
    return list;
}
