#include "report/symbols/kept_text.h"

#include "util/uthash_config.h"

struct kept {
    UT_hash_handle hh;
    char text[];
};

const char *keep_text(const char *text, size_t length) {
    static struct kept *texts;
    struct kept *kept = NULL;
    HASH_FIND(hh, texts, text, (unsigned)length, kept);
    if (kept)
        return kept->text;
    kept = calloc(1, sizeof *kept + length + 1);
    if (!kept)
        return NULL;
    memcpy(kept->text, text, length);
    HASH_ADD_KEYPTR(hh, texts, kept->text, (unsigned)length, kept);
    if (HASH_WAS_ADDED(kept))
        return kept->text;
    free(kept);
    return NULL;
}
