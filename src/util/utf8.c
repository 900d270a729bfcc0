#include "util/utf8.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

static unsigned decode(const char *text, size_t length) {
    unsigned code = (unsigned char)text[0] & (length == 1 ? 0x7fU : 0x7fU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | ((unsigned char)text[i] & 0x3fU);
    return code;
}

size_t utf8_length(const char *text) {
    static const uint32_t least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = 2 + (size_t)(bytes[0] >= 0xe0) + (size_t)(bytes[0] >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    unsigned code = decode(text, length);
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < least_of_length[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static bool is_legible(unsigned code) {
    bool is_control = (code < ' ' && code != '\t') || (code >= 0x7f && code <= 0x9f);
    bool rearranges = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    return !is_control && !rearranges && code != 0xfffe && code != 0xffff;
}

size_t utf8_spell(const char *text, char spelled[UTF8_SPELLING]) {
    size_t length = utf8_length(text);
    if (length && is_legible(decode(text, length)))
        snprintf(spelled, UTF8_SPELLING, "%.*s", (int)length, text);
    else if (length > 1)
        snprintf(spelled, UTF8_SPELLING, "\\u%04x", decode(text, length) & 0xffff);
    else
        snprintf(spelled, UTF8_SPELLING, "\\x%02x", (unsigned char)*text);
    return length ? length : 1;
}
