#include "formats/identity.h"

#include "json_build.h"
#include "util/hash.h"

#include <inttypes.h>

static uint64_t hash_frame(uint64_t hash, struct sources *sources, const struct frame *frame) {
    const struct source_file *file = sources_find(sources, frame);
    const char *name = frame->module ? basename(frame->module) : NULL;
    if (file)
        name = file->is_under_root ? file->path : basename(file->path);
    return hash_text(hash_text(hash, name), frame->function);
}

static uint64_t hash_without_spaces(uint64_t hash, const char *text) {
    for (; text && *text; text++)
        if (*text != ' ' && *text != '\t')
            hash = hash_mix(hash, (unsigned char)*text);
    return hash;
}

/* Which window came first, and who else was stuck, may differ from run to run. */
static bool is_incidental(const struct site *site) {
    return strcmp(site->role, "window") == 0 || strcmp(site->role, "bystander") == 0;
}

static uint64_t hash_finding(struct sources *sources, const struct finding *finding) {
    uint64_t hash = hash_text(0, finding->rule);
    for (size_t i = 0; i < finding->site_count; i++) {
        const struct site *site = &finding->sites[i];
        if (i > 0 && is_incidental(site))
            continue;
        hash = hash_without_spaces(hash_text(hash, site->call), site->source);
        hash = hash_frame(hash, sources, sources_own_frame(sources, site));
    }
    return hash;
}

struct identity *identify_entries(const struct results *results, struct sources *sources) {
    struct identity *identities = allocate(HASH_COUNT(results->entries), sizeof *identities);
    struct identity *identity = identities;
    /* Equal lines in one function are numbered; the entries are in the order of their lines. */
    json_t *counts = checked(json_object());
    for (const struct entry *entry = results->entries; entry; entry = entry->hh.next) {
        char hash[sizeof "0123456789abcdef"];
        snprintf(hash, sizeof hash, "%016" PRIx64, hash_finding(sources, &entry->finding));
        json_int_t count = json_integer_value(json_object_get(counts, hash)) + 1;
        json_put(counts, hash, json_integer(count));
        snprintf(identity->text, sizeof identity->text, "%s:%" JSON_INTEGER_FORMAT, hash, count);
        identity++;
    }
    json_decref(counts);
    return identities;
}
