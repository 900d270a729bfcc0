#include "journal/fields.h"

#include "allocate.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

const char *text_field(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

long long number_field(const json_t *object, const char *key, long long highest,
                       long long otherwise) {
    const json_t *field = json_object_get(object, key);
    long long number = json_is_integer(field) ? json_integer_value(field) : -1;
    return number >= 0 && number <= highest ? number : otherwise;
}

int choice(const json_t *value, const char *const *names, int count, int otherwise) {
    for (int i = 0; json_is_string(value) && i < count; i++)
        if (strcmp(json_string_value(value), names[i]) == 0)
            return i;
    return otherwise;
}

bool hex_field(const json_t *object, const char *key, uint64_t *number) {
    const char *text = text_field(object, key, "");
    char *end = NULL;
    *number = strtoull(text, &end, 16);
    return *text && !*end;
}

static struct frame read_frame(const json_t *object) {
    struct frame frame = {
        .file = text_field(object, "file", NULL),
        .line = (unsigned)number_field(object, "line", UINT_MAX, 0),
        .function = text_field(object, "function", NULL),
        .module = text_field(object, "module", NULL),
        .directory = text_field(object, "directory", NULL),
        .build_id = text_field(object, "build_id", NULL),
        .source = text_field(object, "source", NULL),
    };
    hex_field(object, "offset", &frame.offset);
    return frame;
}

static struct site read_site(const json_t *object, int own_rank) {
    const json_t *frames = json_object_get(object, "stack");
    size_t depth = json_array_size(frames);
    struct frame *stack = allocate(depth, sizeof *stack);
    for (size_t i = 0; i < depth; i++)
        stack[i] = read_frame(json_array_get(frames, i));
    const json_t *completion = json_object_get(object, "completion");
    if (depth > 0 && !stack[0].source) /* Only the site has it in earlier journals. */
        stack[0].source = text_field(object, "source", NULL);
    return (struct site){
        .role = text_field(object, "role", "call"),
        .label = text_field(object, "label", text_field(object, "call", "call")),
        .call = text_field(object, "call", NULL),
        .rank = (int)number_field(object, "rank", INT_MAX, own_rank),
        .thread = (long)number_field(object, "thread", LONG_MAX, 0),
        .place = read_frame(object),
        .detail = text_field(object, "detail", NULL),
        .stack = stack,
        .depth = depth,
        .lacks_callers = json_is_true(json_object_get(object, "lacks_callers")),
        .is_cause = json_is_true(json_object_get(object, "cause")),
        .completed_by = text_field(completion, "call", NULL),
        .completion = read_frame(completion),
    };
}

struct site *read_sites(const json_t *objects, int own_rank) {
    struct site *sites = allocate(json_array_size(objects), sizeof *sites);
    for (size_t i = 0; i < json_array_size(objects); i++)
        sites[i] = read_site(json_array_get(objects, i), own_rank);
    return sites;
}

const struct byte_range *read_bytes(json_t *object, struct byte_range *bytes) {
    json_int_t numbers[3] = {0};
    if (json_unpack(object, "{s:I, s:I, s:I, s:i}", "first", &numbers[0], "end", &numbers[1],
                    "size", &numbers[2], "target", &bytes->target) != 0)
        return NULL;
    *bytes = (struct byte_range){numbers[0], numbers[1], numbers[2], bytes->target};
    return bytes->first < bytes->end && bytes->window_size >= 0 ? bytes : NULL;
}

void free_site_list(const struct site *sites, size_t count) {
    for (size_t i = 0; i < count; i++)
        free((void *)(sites[i].stack - sites[i].wrappers));
    free((void *)sites);
}
