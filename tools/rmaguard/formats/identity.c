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
    return strcmp(site->role, "window") == 0 || strcmp(site->role, "bystander") == 0 ||
           strcmp(site->role, "also") == 0;
}

/* From the call itself outwards, so that --wrappers changes nothing. */
static uint64_t hash_site(struct sources *sources, const struct site *site, bool with_callers) {
    const struct frame *call = site->wrappers > 0 ? site->stack - site->wrappers : &site->place;
    const size_t depth = with_callers ? site->wrappers + site->depth : 0;
    uint64_t hash = hash_text(0, site->call);
    for (size_t i = 0; i == 0 || i < depth; i++) {
        const struct frame *frame = i == 0 ? call : site->stack - site->wrappers + i;
        hash = hash_frame(hash_without_spaces(hash, frame->source), sources, frame);
    }
    return hash;
}

static uint64_t hash_finding(struct sources *sources, const struct finding *finding) {
    uint64_t hash = hash_text(0, finding->rule);
    /* A sum, since either side of a race may come first. */
    for (size_t i = 0; i < finding->site_count; i++)
        if (i == 0 || !is_incidental(&finding->sites[i]))
            hash += hash_site(sources, &finding->sites[i],
                              i < finding_sides(finding) && finding->severity > SEVERITY_NOTE);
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
