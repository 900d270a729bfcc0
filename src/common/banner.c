#include "common/banner.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

void banner_shorten(char *banner, char *text, size_t size) {
    banner[strcspn(banner, ",\n")] = '\0';
    text[0] = '\0';
    char *rest = NULL;
    for (char *word = strtok_r(banner, " \t:", &rest); word; word = strtok_r(NULL, " \t:", &rest)) {
        size_t used = strlen(text);
        word += word[0] == 'v' && isdigit((unsigned char)word[1]);
        if (strcmp(word, "Version") != 0)
            snprintf(text + used, size - used, "%s%s", used ? " " : "", word);
    }
}
