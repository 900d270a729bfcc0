#include "formats/html.h"

#include "formats/html/page_data.h"
#include "formats/markup.h"
#include "formats/text_parts.h"

extern const unsigned char html_page[]; /* made by html/embed.cmake */

/* Prints the page up to the marker, and returns what follows it. */
static const char *print_until(FILE *out, const char *page, const char *marker) {
    const char *found = strstr(page, marker);
    fwrite(page, 1, (size_t)(found - page), out);
    return found + strlen(marker);
}

/* Without a `<`, nothing can end the script element or open a comment in it. */
static void print_data(FILE *out, const json_t *data) {
    char *text = checked(json_dumps(data, JSON_COMPACT));
    for (char *rest = text; rest;) {
        fputs(strsep(&rest, "<"), out);
        if (rest)
            fputs("\\u003c", out);
    }
    free(text);
}

void print_html(const struct results *results, const struct arguments *arguments) {
    FILE *out = stdout;
    struct sources sources = sources_open(arguments->source_root, results);
    json_t *data = page_data(results, &sources);
    char *summary = summary_text(results);
    const char *rest = print_until(out, (const char *)html_page, "<!--summary-->");
    markup_print(out, summary);
    rest = print_until(out, rest, "<!--data-->");
    print_data(out, data);
    fputs(rest, out);
    free(summary);
    json_decref(data);
    sources_close(&sources);
}
