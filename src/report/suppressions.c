#include "report/suppressions.h"

#include "os/stderr.h"
#include "report/rules.h"
#include "util/compiler.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

enum { LARGEST_FILE = 16 << 20 };

const char *const condition_names[] = {"function", "file", "library", "window", "source"};

struct parser {
    const char *path;
    unsigned line;
    char *at;
    struct option_error *error;
};

static PRINTF(2, 3) bool refuse(const struct parser *parser, const char *format, ...) {
    char *text = parser->error->text;
    size_t size = sizeof parser->error->text;
    size_t length = (size_t)snprintf(text, size, "%.200s:%u: ", parser->path, parser->line);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, size - length, format, arguments);
    va_end(arguments);
    for (char *c = text; *c; c++)
        if ((unsigned char)*c < ' ' || *c == 0x7f)
            *c = '?';
    return false;
}

/* A byte-order mark also comes where two files were joined. */
static size_t blank_length(const char *text) {
    static const char *const blanks[] = {" ", "\t", NO_BREAK_SPACE, BYTE_ORDER_MARK};
    for (size_t i = 0; i < COUNT_OF(blanks); i++)
        if (strncmp(text, blanks[i], strlen(blanks[i])) == 0)
            return strlen(blanks[i]);
    return 0;
}

/* Returns whether the line has more before its comment. */
static bool skip_blanks(struct parser *parser) {
    while (blank_length(parser->at))
        parser->at += blank_length(parser->at);
    return *parser->at && *parser->at != '#';
}

/* A piece of the line, which is ended with a null only once the whole line has been read. */
struct token {
    char *start;
    int length;
};

/* Backslashes stay, for fnmatch. */
static struct token read_until(struct parser *parser, const char *stops, bool stops_at_blank) {
    char *start = parser->at;
    while (*parser->at && !strchr(stops, *parser->at) &&
           !(stops_at_blank && blank_length(parser->at)))
        parser->at += *parser->at == '\\' && parser->at[1] ? 2 : 1;
    return (struct token){start, (int)(parser->at - start)};
}

static bool is_word(struct token token, const char *word) {
    return strlen(word) == (size_t)token.length &&
           strncasecmp(token.start, word, strlen(word)) == 0;
}

static bool read_value(struct parser *parser, struct token name, struct token *value) {
    if (!skip_blanks(parser))
        return refuse(parser, "%.*s= has no value", name.length, name.start);
    bool is_quoted = *parser->at == '"';
    parser->at += is_quoted;
    *value = read_until(parser, is_quoted ? "\"" : "", !is_quoted);
    if (is_quoted && *parser->at != '"')
        return refuse(parser, "the quote after %.*s= is not closed", name.length, name.start);
    parser->at += is_quoted;
    return true;
}

static bool read_condition(struct parser *parser, struct token *values) {
    struct token name = read_until(parser, "=", true);
    size_t condition = 0;
    while (condition < CONDITIONS && !is_word(name, condition_names[condition]))
        condition++;
    if (condition == CONDITIONS || !skip_blanks(parser) || *parser->at++ != '=')
        return refuse(parser,
                      "'%.*s' is no condition: use function=, file=, library=, window= or source=, "
                      "with quotes around a value that has a space",
                      name.length > 80 ? 80 : name.length, name.start);
    if (values[condition].start)
        return refuse(parser, "%s= is given twice; use one line for each",
                      condition_names[condition]);
    return read_value(parser, name, &values[condition]);
}

static bool read_format(struct parser *parser) {
    skip_blanks(parser);
    char *start = parser->at;
    long format = strtol(start, &parser->at, 10);
    if (parser->at == start || format < 1 || skip_blanks(parser))
        return refuse(parser, "'format' takes a number, as in 'format %d'", SUPPRESSIONS_FORMAT);
    return format <= SUPPRESSIONS_FORMAT ||
           refuse(parser, "the file has format %ld, and this rmaguard reads %d", format,
                  SUPPRESSIONS_FORMAT);
}

static bool names_a_rule(const char *glob) {
    for (int rule = 0; rule < RULE_COUNT; rule++)
        if (fnmatch(glob, rule_specs[rule].id, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static const char *ended(struct token token) {
    if (token.start)
        token.start[token.length] = '\0';
    return token.start;
}

static bool read_line(struct parser *parser, struct suppressions *suppressions) {
    if (!skip_blanks(parser))
        return true;
    struct token rule = read_until(parser, "", true);
    if (is_word(rule, "format"))
        return read_format(parser);
    struct token values[CONDITIONS] = {0};
    char *end = parser->at;
    for (; skip_blanks(parser); end = parser->at)
        if (!read_condition(parser, values))
            return false;
    struct suppression *entry = &suppressions->entries[suppressions->count++];
    *entry =
        (struct suppression){parser->line, .text = strndup(rule.start, (size_t)(end - rule.start))};
    entry->rule = ended(rule);
    for (size_t condition = 0; condition < CONDITIONS; condition++)
        entry->globs[condition] = ended(values[condition]);
    if (!entry->text)
        return refuse(parser, "out of memory");
    return names_a_rule(entry->rule) || refuse(parser,
                                               "'%.80s' is no rule: a line begins with one that "
                                               "`rmaguard explain` lists, or with *",
                                               entry->rule);
}

bool suppressions_parse(struct suppressions *suppressions, const char *path, char *bytes,
                        size_t length, struct option_error *error) {
    struct parser parser = {.path = path, .error = error};
    size_t lines = 1;
    for (size_t i = 0; i < length; i++)
        lines += bytes[i] == '\n' || bytes[i] == '\r';
    bytes[length] = '\0';
    *suppressions =
        (struct suppressions){path, bytes, .entries = calloc(lines, sizeof *suppressions->entries)};
    bool is_good = suppressions->entries || refuse(&parser, "out of memory");
    for (char *line = bytes, *next = NULL; is_good && line < bytes + length; line = next) {
        char *end = line + strcspn(line, "\r\n");
        parser.line++;
        parser.at = line;
        if (!*end && end < bytes + length) {
            is_good = refuse(&parser, "a null byte: save the file as UTF-8, not UTF-16");
            break;
        }
        next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
        *end = '\0';
        is_good = read_line(&parser, suppressions);
    }
    if (!is_good)
        suppressions_free(suppressions);
    return is_good;
}

bool suppressions_read(struct suppressions *suppressions, const char *path,
                       struct option_error *error) {
    *suppressions = (struct suppressions){0};
    if (!path)
        return true;
    FILE *file = fopen(path, "re");
    char *bytes = file ? malloc(LARGEST_FILE + 1) : NULL;
    size_t length = bytes ? fread(bytes, 1, LARGEST_FILE + 1, file) : 0;
    int cause = length > LARGEST_FILE ? EFBIG : errno;
    bool is_read = bytes && !ferror(file) && length <= LARGEST_FILE;
    if (file)
        fclose(file);
    if (is_read) {
        char *fitted = realloc(bytes, length + 1);
        return suppressions_parse(suppressions, path, fitted ? fitted : bytes, length, error);
    }
    free(bytes);
    snprintf(error->text, sizeof error->text, "cannot read the suppressions in %.300s: %s", path,
             strerror(cause));
    return false;
}

void suppressions_free(struct suppressions *suppressions) {
    for (size_t i = 0; suppressions->entries && i < suppressions->count; i++)
        free(suppressions->entries[i].text);
    free(suppressions->entries);
    free(suppressions->bytes);
    *suppressions = (struct suppressions){0};
}

static bool matches(const char *glob, const char *text) {
    return !glob || (text ? fnmatch(glob, text, 0) == 0 : strcmp(glob, "*") == 0);
}

/* Matches from any folder on, so that the checkout may be anywhere. */
static bool matches_path(const char *glob, const char *path) {
    for (const char *rest = path; glob && rest && (rest = strchr(rest, '/'));)
        if (matches(glob, ++rest))
            return true;
    return matches(glob, path);
}

/* The source may be missing where the job runs, and then the file or function has to do. */
static bool matches_site(const struct suppression *entry, const struct site *site) {
    return matches(entry->globs[BY_FUNCTION], site->place.function) &&
           matches_path(entry->globs[BY_FILE], site->place.file) &&
           matches_path(entry->globs[BY_LIBRARY], site->place.module) &&
           (matches(entry->globs[BY_SOURCE], site->source) ||
            (!site->source && (entry->globs[BY_FILE] || entry->globs[BY_FUNCTION])));
}

/* Of two threads' or two ranks' calls, either may come first. */
static bool matches_place(const struct suppression *entry, const struct finding *finding) {
    const struct site *sites = finding->sites;
    if (finding->site_count == 0)
        return matches_site(entry, &(struct site){0});
    bool has_pair = finding->site_count > 1 && strcmp(sites[1].role, "window") != 0 &&
                    (sites[1].thread != sites[0].thread || sites[1].rank != sites[0].rank);
    return matches_site(entry, &sites[0]) || (has_pair && matches_site(entry, &sites[1]));
}

const struct suppression *suppressions_match(struct suppressions *suppressions,
                                             const struct finding *finding, const char *window) {
    const struct suppression *first = NULL;
    if (strcmp(finding->rule, rule_specs[RULE_DEADLOCK].id) == 0)
        return NULL;
    for (size_t i = 0; i < suppressions->count; i++) {
        struct suppression *entry = &suppressions->entries[i];
        if (fnmatch(entry->rule, finding->rule, FNM_CASEFOLD) != 0 ||
            !matches(entry->globs[BY_WINDOW], window) || !matches_place(entry, finding))
            continue;
        entry->is_used = true;
        first = first ? first : entry;
    }
    return first;
}

void suppressions_tell_unused(const struct suppressions *suppressions) {
    char lines[512] = "";
    size_t length = 0;
    size_t unused = 0;
    size_t shown = 0;
    for (size_t i = 0; i < suppressions->count; i++) {
        unused += !suppressions->entries[i].is_used;
        if (suppressions->entries[i].is_used || length + sizeof ", 4294967295" > sizeof lines)
            continue;
        length += (size_t)snprintf(lines + length, sizeof lines - length, "%s%u",
                                   shown++ ? ", " : "", suppressions->entries[i].line);
    }
    if (unused > 0)
        say("%zu unused suppression%s in %s, on line%s %s%s", unused, unused > 1 ? "s" : "",
            suppressions->path, unused > 1 ? "s" : "", lines,
            shown < unused ? ", and more that report --format json lists" : "");
}
