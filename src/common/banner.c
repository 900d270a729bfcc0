#include "common/banner.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define CRAY "CRAY MPICH version "

void banner_shorten(char *banner, char *text, size_t size) {
    banner[strcspn(banner, ",\n")] = '\0';
    const char *cray = strcasestr(banner, CRAY);
    if (cray) {
        cray += strlen(CRAY);
        snprintf(text, size, "Cray MPICH %.*s", (int)strcspn(cray, " "), cray);
        return;
    }
    text[0] = '\0';
    char *rest = NULL;
    for (char *word = strtok_r(banner, " \t:", &rest); word; word = strtok_r(NULL, " \t:", &rest)) {
        size_t used = strlen(text);
        word += word[0] == 'v' && isdigit((unsigned char)word[1]);
        if (strcmp(word, "Version") != 0)
            snprintf(text + used, size - used, "%s%s", used ? " " : "",
                     strcmp(word, "MVAPICH2") == 0 ? "MVAPICH" : word);
    }
}

/* MVAPICH2 has spaces before the colon. Cray's tells none, and has had ch4 since its version 8. */
void banner_device(const char *banner, char *text, size_t size) {
    const char *device = strstr(banner, " Device");
    if (device)
        device += strlen(" Device") + strspn(device + strlen(" Device"), " \t:");
    else
        device = strcasestr(banner, CRAY "7.") ? "ch3" : "";
    snprintf(text, size, "%.*s", (int)strcspn(device, "\n"), device);
}
