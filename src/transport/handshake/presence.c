#include "transport/handshake/presence.h"

#include "mpi/job.h"
#include "os/modules.h"
#include "os/object_writes.h"
#include "transport/handshake/pmi_store.h"
#include "transport/handshake/pmix_store.h"
#include "transport/handshake/socket_names.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>

static atomic_flag is_starting = ATOMIC_FLAG_INIT;
static enum publication by_pmi;
static enum publication by_pmix;

struct hook {
    const char *name;
    any_function to;
};

static void hook_import(const struct object *object, const struct import *import, void *context) {
    const struct hook *hook = context;
    if (strcmp(import->name, hook->name) == 0)
        object_write_entry(object, import->entry, hook->to);
}

static bool hook_library(const struct object *object, void *hook) {
    static const char *const parts[] = {"libpmi.so", "libopen-pal", "mca_"};
    if (object_holds(object, (const void *)library.Init) ||
        has_name_among(object->info.dlpi_name, parts, COUNT_OF(parts))) {
        object_visit_imports(object, true, hook_import, hook);
        object_visit_imports(object, false, hook_import, hook);
    }
    return false;
}

void presence_hook(const char *name, any_function hook) {
    objects_visit_relocated(hook_library, &(struct hook){name, hook});
}

bool presence_begin(void) {
    if (atomic_flag_test_and_set(&is_starting))
        return false;
    int saved_errno = errno;
    pmi_store_begin();
    pmix_store_begin();
    errno = saved_errno;
    return true;
}

void presence_end(bool has_begun) {
    if (!has_begun)
        return;
    int saved_errno = errno;
    by_pmi = pmi_store_end();
    by_pmix = pmix_store_end();
    errno = saved_errno;
    atomic_flag_clear(&is_starting);
}

enum publication presence_publication(void) {
    return by_pmix != NO_STORE ? by_pmix : by_pmi;
}

bool rank_is_present(int rank) {
    return by_pmix != NO_STORE ? pmix_store_has(rank) : pmi_store_has(rank);
}

void presence_withdraw(void) {
    socket_name_release();
}
