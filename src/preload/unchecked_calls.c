#include "preload/unchecked_calls.h"

#include "os/modules.h"
#include "preload/routes.h"
#include "report/unchecked.h"
#include "util/words.h"

#include <stdio.h>
#include <string.h>

enum { ENTRY_COUNT = 32 };

static struct {
    enum unchecked_kind kind;
    bool is_operation;
    any_function original;
    char reason[128];
} calls[ENTRY_COUNT];
static int count;

/* After binding, a second MPI_Init is called by the first library, which translates an ABI. */
static any_function note_call(int index, struct unknown_call *call) {
    call->reason = calls[index].reason;
    call->is_operation = calls[index].is_operation;
    if (calls[index].kind == UNKNOWN_WINDOW_CALL && bound_backend)
        bound_backend->before_unknown_call(call);
    else if (calls[index].kind == START_OF_OTHER_MPI && !bound_process)
        unchecked_start(module_path((const void *)calls[index].original), calls[index].reason);
    return calls[index].original;
}

/* No such call has more than 13 arguments, and one that has fewer ignores the rest. */
#define ENTRY(index)                                                                               \
    __attribute__((no_sanitize("address"))) static word entry_##index(PARAMETERS(13)) {            \
        struct unknown_call call = {.arguments = {REPEAT_13(ARGUMENT)}};                           \
        return PASS_TO(note_call(index, &call), 13);                                               \
    }
NUMBERS_32(ENTRY)

#define LISTED(index) (any_function) entry_##index,
static const any_function entries[ENTRY_COUNT] = {NUMBERS_32(LISTED)};

any_function unchecked_call_entry(any_function original) {
    for (int i = 0; i < count; i++)
        if (calls[i].original == original)
            return entries[i];
    return NULL;
}

any_function unchecked_call_original(any_function entry) {
    for (int i = 0; i < count; i++)
        if (entries[i] == entry)
            return calls[i].original;
    return entry;
}

any_function unchecked_call_add(enum unchecked_kind kind, const char *name, any_function original) {
    if (!unchecked_call_entry(original) && count < ENTRY_COUNT) {
        calls[count].kind = kind;
        calls[count].is_operation = !strcasestr(name, "_Win_");
        calls[count].original = original;
        snprintf(calls[count++].reason, sizeof calls->reason, "the program calls %s%s",
                 name + (*name == 'P'),
                 kind == UNKNOWN_WINDOW_CALL ? ", which rmaguard does not know"
                                             : " of the second of two MPI libraries");
    }
    return unchecked_call_entry(original);
}
