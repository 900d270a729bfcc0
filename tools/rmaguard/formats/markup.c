#include "formats/markup.h"

#include "allocate.h"
#include "formats/legible.h"

#include <stdlib.h>
#include <string.h>

void markup_print(FILE *out, const char *text) {
    static const char special[] = "&<>\"\t";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#9;"};
    char *copy = legible(text);
    for (const char *c = copy; *c; c++) {
        const char *found = strchr(special, *c);
        if (found)
            fputs(entities[found - special], out);
        else
            fputc(*c, out);
    }
    free(copy);
}

void markup_print_lines(FILE *out, const char *text) {
    char *copy = copy_of(text);
    for (char *rest = copy; rest;) {
        markup_print(out, strsep(&rest, "\n"));
        if (rest)
            fputc('\n', out);
    }
    free(copy);
}
