#include "report/suppressions.h"

#include "os/stderr.h"
#include "report/frame_names.h"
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

enum { LARGEST_FILE = 16 << 20, MOST_CONDITIONS = 128 };

const char *const condition_names[] = {"function", "file",          "library", "window", "source",
                                       "caller",   "caller-source", "callers", "with"};

struct parser {
    const char *path;
    unsigned line;
    char *at;
    long format; /* that the file has declared so far */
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

/* The conditions of the line being read. */
struct condition_list {
    enum condition_kind kinds[MOST_CONDITIONS];
    struct token values[MOST_CONDITIONS];
    size_t count;
    unsigned given; /* a bit for each kind that may not come again */
};

static bool may_follow(const struct parser *parser, struct condition_list *list,
                       enum condition_kind kind) {
    const char *name = condition_names[kind];
    if (kind >= BY_CALLER && parser->format < 2)
        return refuse(parser, "'%s' needs 'format 2' in place of the file's 'format 1'", name);
    if (list->count == MOST_CONDITIONS)
        return refuse(parser, "a line may have at most %d conditions", MOST_CONDITIONS);
    if (kind == BY_CALLER_SOURCE && (!list->count || list->kinds[list->count - 1] != BY_CALLER))
        return refuse(parser, "caller-source= must come right after a caller=");
    if (list->given & 1U << kind)
        return refuse(parser, "%s%s is given twice; use one line for each", name,
                      kind == SECOND_SIDE ? "" : "=");
    if (kind == SECOND_SIDE)
        list->given &= 1U << BY_WINDOW;
    list->given |= kind == BY_CALLER || kind == BY_CALLER_SOURCE ? 0 : 1U << kind;
    return true;
}

static bool read_condition(struct parser *parser, struct condition_list *list) {
    struct token name = read_until(parser, "=", true);
    enum condition_kind kind = 0;
    while (kind < CONDITION_KINDS && !is_word(name, condition_names[kind]))
        kind++;
    if (kind == CONDITION_KINDS ||
        (kind != SECOND_SIDE && (!skip_blanks(parser) || *parser->at++ != '=')))
        return refuse(
            parser,
            "'%.*s' is no condition: use function=, file=, library=, window=, source=, "
            "caller=, caller-source= or callers=, with quotes around a value that has a space",
            name.length > 80 ? 80 : name.length, name.start);
    if (!may_follow(parser, list, kind))
        return false;
    list->kinds[list->count] = kind;
    struct token *value = &list->values[list->count++];
    *value = (struct token){0};
    if (kind != SECOND_SIDE && !read_value(parser, name, value))
        return false;
    return kind != BY_CALLER_COUNT ||
           (value->length > 0 && (int)strspn(value->start, "0123456789") == value->length) ||
           refuse(parser, "callers= takes a number; to name a caller, use caller=");
}

static bool read_format(struct parser *parser) {
    skip_blanks(parser);
    char *start = parser->at;
    long format = strtol(start, &parser->at, 10);
    if (parser->at == start || format < 1 || skip_blanks(parser))
        return refuse(parser, "'format' takes a number, as in 'format %d'", SUPPRESSIONS_FORMAT);
    parser->format = format;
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
    struct condition_list list;
    list.count = list.given = 0;
    char *end = parser->at;
    for (; skip_blanks(parser); end = parser->at)
        if (!read_condition(parser, &list))
            return false;
    struct suppression *entry = &suppressions->entries[suppressions->count++];
    *entry =
        (struct suppression){parser->line, .text = strndup(rule.start, (size_t)(end - rule.start))};
    entry->rule = ended(rule);
    entry->conditions = calloc(list.count + 1, sizeof *entry->conditions);
    if (!entry->text || !entry->conditions)
        return refuse(parser, "out of memory");
    for (size_t i = 0; i < list.count; i++)
        entry->conditions[entry->condition_count++] =
            (struct condition){list.kinds[i], ended(list.values[i])};
    return names_a_rule(entry->rule) || refuse(parser,
                                               "'%.80s' is no rule: a line begins with one that "
                                               "`rmaguard explain` lists, or with *",
                                               entry->rule);
}

bool suppressions_parse(struct suppressions *suppressions, const char *path, char *bytes,
                        size_t length, struct option_error *error) {
    struct parser parser = {.path = path, .format = SUPPRESSIONS_FORMAT, .error = error};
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
    for (size_t i = 0; suppressions->entries && i < suppressions->count; i++) {
        free(suppressions->entries[i].text);
        free(suppressions->entries[i].conditions);
    }
    free(suppressions->entries);
    free(suppressions->bytes);
    *suppressions = (struct suppressions){0};
}

/* The conditions on one site. */
struct side {
    const struct condition *first;
    const struct condition *end;
};

/* NULL if there is none of that kind. */
static const struct condition *condition_in(struct side side, enum condition_kind kind) {
    for (const struct condition *each = side.first; each < side.end; each++)
        if (each->kind == kind)
            return each;
    return NULL;
}

/* The source may be missing where the job runs, and then the file or function has to do. */
static bool matches_place(struct side side, const struct frame *place) {
    const struct condition *function = condition_in(side, BY_FUNCTION);
    const struct condition *file = condition_in(side, BY_FILE);
    const struct condition *library = condition_in(side, BY_LIBRARY);
    const struct condition *source = condition_in(side, BY_SOURCE);
    return (!function || text_matches(function->glob, place->function)) &&
           (!file || path_matches(file->glob, place->file)) &&
           (!library || path_matches(library->glob, place->module)) &&
           (!source || text_matches(source->glob, place->source) ||
            (!place->source && (file || function)));
}

/* A condition of kind BY_CALLER has another after it, if only the one of zeros that ends a line. */
static bool matches_caller(const struct condition *caller, const struct frame *frame) {
    return frame_is_named(frame, caller->glob) &&
           (caller[1].kind != BY_CALLER_SOURCE || !frame->source ||
            text_matches(caller[1].glob, frame->source));
}

/* Callers are named from the inside out, and others may lie between them. */
static bool matches_callers(struct side side, const struct site *site) {
    size_t next = 1;
    for (const struct condition *each = side.first; each < side.end; each++) {
        if (each->kind == BY_CALLER_COUNT &&
            strtoul(each->glob, NULL, 10) != site->depth - (site->depth > 0))
            return false;
        while (each->kind == BY_CALLER && next < site->depth &&
               !matches_caller(each, &site->stack[next]))
            next++;
        if (each->kind == BY_CALLER && next++ >= site->depth)
            return false;
    }
    return true;
}

static bool matches_site(struct side side, const struct site *site) {
    return matches_place(side, &site->place) && matches_callers(side, site);
}

static bool names_callers(struct side side) {
    return condition_in(side, BY_CALLER) || condition_in(side, BY_CALLER_COUNT);
}

/* Whether an earlier call's callers are on record may depend on timing. If they are not, the later
 * call's have to do, but a line that names callers never matches by places alone. */
static bool matches_pair(struct side one, struct side other, const struct site *sites) {
    return matches_site(one, &sites[0]) && matches_place(other, &sites[1].place) &&
           ((sites[1].lacks_callers && names_callers(one)) || matches_callers(other, &sites[1]));
}

/* Of two threads' or two ranks' calls, either may come first. */
static bool matches_sites(struct side line, const struct finding *finding) {
    const struct site *sites = finding->sites;
    const struct condition *with = condition_in(line, SECOND_SIDE);
    if (with) {
        const struct side one = {line.first, with};
        const struct side other = {with + 1, line.end};
        return finding_sides(finding) == 2 &&
               (matches_pair(one, other, sites) || matches_pair(other, one, sites));
    }
    if (finding->site_count == 0)
        return matches_site(line, &(struct site){0});
    bool has_pair = finding->site_count > 1 && strcmp(sites[1].role, "window") != 0 &&
                    (sites[1].thread != sites[0].thread || sites[1].rank != sites[0].rank ||
                     (finding->is_pair && condition_in(line, BY_CALLER)));
    return matches_site(line, &sites[0]) || (has_pair && matches_site(line, &sites[1]));
}

const struct suppression *suppressions_match(struct suppressions *suppressions,
                                             const struct finding *finding, const char *window) {
    const struct suppression *first = NULL;
    if (strcmp(finding->rule, rule_specs[RULE_DEADLOCK].id) == 0)
        return NULL;
    for (size_t i = 0; i < suppressions->count; i++) {
        struct suppression *entry = &suppressions->entries[i];
        const struct side line = {entry->conditions, entry->conditions + entry->condition_count};
        const struct condition *named = condition_in(line, BY_WINDOW);
        if (fnmatch(entry->rule, finding->rule, FNM_CASEFOLD) != 0 ||
            (named && !text_matches(named->glob, window)) || !matches_sites(line, finding))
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
