#include "legible.h"

#include "base/utf8.h"
#include "json_build.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static unsigned decode(const char *text, size_t length) {
    unsigned code = (unsigned char)text[0] & (length == 1 ? 0x7fU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    return code;
}

static bool is_legible(unsigned code) {
    bool is_control = (code < ' ' && code != '\t') || (code >= 0x7f && code <= 0x9f);
    bool rearranges = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !rearranges && code != 0xfffe && code != 0xffff;
}

char *legible(const char *text) {
    char *copy = allocate(strlen(text) + 1, sizeof "\\xff" - 1);
    char *end = copy;
    while (*text) {
        size_t length = utf8_length(text);
        if (length && is_legible(decode(text, length)))
            end = mempcpy(end, text, length);
        else if (length > 1)
            end += sprintf(end, "\\u%04x", decode(text, length));
        else
            end += sprintf(end, "\\x%02x", (unsigned char)*text);
        text += length ? length : 1;
    }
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
