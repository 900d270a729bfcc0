#include "loader/extensions.h"

#include "base/words.h"
#include "loader/binding.h"

#include <stdio.h>

#define EIGHT(X, high)                                                                             \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define EACH_INDEX(X) EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03)
enum { MOST_EXTENSIONS = 32 };

static struct {
    any_function original;
    char reason[128];
} extensions[MOST_EXTENSIONS];
static int count;

static any_function note_call(int index) {
    if (bound_backend())
        bound_backend()->note_gap(extensions[index].reason);
    return extensions[index].original;
}

/* No window call has more arguments, and one that has fewer ignores the rest. */
#define ENTRY(index)                                                                               \
    __attribute__((no_sanitize("address"))) static word entry_##index(PARAMETERS(13)) {            \
        return PASS_TO(note_call(index), 13);                                                      \
    }
EACH_INDEX(ENTRY)

#define LISTED(index) (any_function) entry_##index,
static const any_function entries[MOST_EXTENSIONS] = {EACH_INDEX(LISTED)};

any_function extension_entry(any_function original) {
    for (int i = 0; i < count; i++)
        if (extensions[i].original == original)
            return entries[i];
    return NULL;
}

any_function extension_add(const char *name, any_function original) {
    if (!extension_entry(original) && count < MOST_EXTENSIONS) {
        extensions[count].original = original;
        snprintf(extensions[count++].reason, sizeof extensions->reason,
                 "the program calls %s, which rmaguard does not know", name + (*name == 'P'));
    }
    return extension_entry(original);
}

int extension_count(void) {
    return count;
}

void extensions_forget(void) {
    count = 0;
}
