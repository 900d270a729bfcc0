#include "journal/symbolise.h"

#include "journal/debug_files.h"
#include "report/symbols/kept_text.h"
#include "report/symbols/source_line.h"
#include "report/symbols/stack_trim.h"
#include "util/utf8.h"

#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"

enum { MOST_INLINED = 24 };

struct symboliser {
    struct debug_files *files;
    const char *source_root;
};

/* Reports count on well-formed UTF-8, which is what journals hold. */
static const char *keep_well_formed(const char *text) {
    if (!text)
        return NULL;
    char *copy = allocate(strlen(text) + 1, strlen(REPLACEMENT_CHARACTER));
    char *end = copy;
    while (*text) {
        size_t length = utf8_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, REPLACEMENT_CHARACTER);
        text += length ? length : 1;
    }
    const char *kept = keep_text(copy, (size_t)(end - copy));
    free(copy);
    if (!kept)
        out_of_memory();
    return kept;
}

static void mend_names(struct frame *frame) {
    frame->file = keep_well_formed(frame->file);
    frame->directory = keep_well_formed(frame->directory);
    frame->function = keep_well_formed(frame->function);
}

/* Returns how many frames `bare` stands for. It stays as it is unless a file tells more. */
static size_t expand(struct debug_files *files, const struct frame *bare,
                     struct frame frames[MOST_INLINED]) {
    size_t count =
        !bare->line && bare->build_id ? debug_files_describe(files, bare, frames, MOST_INLINED) : 0;
    if (count > 0 && (frames[0].line || frames[0].function))
        return count;
    frames[0] = *bare;
    return 1;
}

static void symbolise_completion(const struct symboliser *symboliser, struct site *site) {
    struct frame frames[MOST_INLINED];
    stack_trim(frames, expand(symboliser->files, &site->completion, frames));
    site->completion = frames[0];
    mend_names(&site->completion);
}

static void symbolise_site(const struct symboliser *symboliser, struct site *site) {
    if (site->completion.build_id)
        symbolise_completion(symboliser, site);
    const struct frame *bare = site->depth > 0 ? site->stack : &site->place;
    size_t bare_count = site->depth > 0 ? site->depth : 1;
    bool lacks_lines = false;
    for (size_t i = 0; i < bare_count; i++)
        lacks_lines |= bare[i].build_id != NULL;
    if (!lacks_lines)
        return;

    struct frame *stack = allocate(bare_count * MOST_INLINED, sizeof *stack);
    size_t depth = 0;
    for (size_t i = 0; i < bare_count; i++)
        depth += expand(symboliser->files, &bare[i], stack + depth);
    depth = stack_trim(stack, depth);
    for (struct frame *frame = stack; frame < stack + depth; frame++) {
        char source[SOURCE_LINE_SIZE];
        if (!frame->source && strcmp(site->role, "window") != 0 && /* as the library has it */
            strcmp(site->role, "recent") != 0 &&
            source_line_read(frame, symboliser->source_root, source))
            frame->source = keep_well_formed(source);
        mend_names(frame);
    }
    site->place = stack[0];
    if (site->depth == 0) {
        free(stack);
        return;
    }
    free((void *)site->stack);
    site->stack = stack;
    site->depth = depth;
}

/* A rank that crashes cannot read debug information, and names its modules instead. */
static void symbolise_crash(const struct symboliser *symboliser, const struct crash_entry *entry) {
    const json_t *paths = json_object_get(entry->record, "modules");
    for (size_t i = 0; i < json_array_size(paths); i++)
        if (json_is_string(json_array_get(paths, i)))
            debug_files_add(symboliser->files, json_string_value(json_array_get(paths, i)));
    for (size_t i = 0; i < entry->crash.site_count; i++)
        symbolise_site(symboliser, (struct site *)&entry->crash.sites[i]);
}

void symbolise_crashes(struct results *results) {
    struct symboliser symboliser = {debug_files_open((const char *[]){NULL}), NULL};
    for (struct crash_entry *entry = results->crashes; entry; entry = entry->next)
        symbolise_crash(&symboliser, entry);
    debug_files_close(symboliser.files);
}

void symbolise(struct results *results, const struct arguments *arguments) {
    struct symboliser symboliser = {debug_files_open(arguments->debug_paths),
                                    arguments->source_root};
    for (struct entry *entry = results->entries; entry; entry = entry->hh.next)
        for (size_t i = 0; i < entry->finding.site_count; i++)
            symbolise_site(&symboliser, (struct site *)&entry->finding.sites[i]);
    for (struct wait *wait = results->waits; wait; wait = wait->next)
        for (size_t i = 0; i < wait->site_count; i++)
            symbolise_site(&symboliser, &wait->sites[i]);
    for (struct crash_entry *entry = results->crashes; entry; entry = entry->next)
        symbolise_crash(&symboliser, entry);
    FOR_EACH_ROW (row, results->profile ? results->profile->rows : NULL)
        symbolise_site(&symboliser, row->site);
    debug_files_close(symboliser.files);
    results_sort(results);
}
