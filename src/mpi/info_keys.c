#include "mpi/info_keys.h"

#include <stdlib.h>
#include <strings.h>

struct hint_value hint_of(MPI_Info info, const char *key) {
    struct hint_value value = {""};
    int found = 0;
    if (info != MPI_INFO_NULL && info)
        library.Info_get(info, key, sizeof value.text - 1, value.text, &found);
    return found ? value : (struct hint_value){""};
}

bool hint_is_true(MPI_Info info, const char *key) {
    return strcasecmp(hint_of(info, key).text, "true") == 0;
}

static enum promise ask_library(MPI_Info info, MPI_Win win, const char *key) {
    MPI_Info used = MPI_INFO_NULL;
    if (library.Win_get_info(win, &used) != MPI_SUCCESS)
        return PROMISE_IGNORED;
    bool is_used = strcasecmp(hint_of(used, key).text, hint_of(info, key).text) == 0;
    library.Info_free(&used);
    return is_used ? PROMISE_USED : PROMISE_IGNORED;
}

enum promise promise_of(MPI_Info info, MPI_Win win, const char *key) {
    return hint_is_true(info, key) ? ask_library(info, win, key) : PROMISE_NONE;
}

/* An older library is not asked: Open MPI 4 reports every key that it was given. */
enum promise promise_since(MPI_Info info, MPI_Win win, const char *key, int major, int minor) {
    if (!*hint_of(info, key).text)
        return PROMISE_NONE;
    return library_has_standard(major, minor) ? ask_library(info, win, key) : PROMISE_IGNORED;
}

uint32_t alignment_wished(MPI_Info info) {
    unsigned long asked = strtoul(hint_of(info, "mpi_minimum_memory_alignment").text, NULL, 10);
    bool is_valid = asked <= UINT32_MAX && (asked & (asked - 1)) == 0;
    return is_valid ? (uint32_t)asked : 0;
}
