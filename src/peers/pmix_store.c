#include "peers/pmix_store.h"

#include "base/modules.h"
#include "base/object_writes.h"
#include "model/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From the PMIx standard's ABI. The library may have PMIx built in, with no header installed. */
enum { PMIX_BOOL = 1, PMIX_INT = 6, PMIX_GLOBAL = 3 };
#define PMIX_RANK_WILDCARD (UINT32_MAX - 1)

struct pmix_value {
    uint16_t type;
    union {
        bool flag;
        int integer;
        void *largest[3];
    };
};

struct pmix_info {
    char key[512];
    uint32_t flags;
    struct pmix_value value;
};

struct pmix_proc {
    char name_space[256];
    uint32_t rank;
};

static int (*pmix_get)(const struct pmix_proc *, const char *, const struct pmix_info *, size_t,
                       struct pmix_value **);
static enum publication publication;

/* Open MPI 4 renames the functions of its own copy. */
static void *find_pmix(const char *name) {
    char renamed[64];
    snprintf(renamed, sizeof renamed, "OPAL_MCA_PMIX3X_%s", name);
    void *function = process_symbol(renamed);
    return function ? function : process_symbol(name);
}

static void publish_if_connected(void) {
    int (*is_initialised)(void) = find_pmix("PMIx_Initialized");
    if (!is_initialised || !is_initialised())
        return;
    int (*put)(uint8_t, const char *, struct pmix_value *) = find_pmix("PMIx_Put");
    pmix_get = find_pmix("PMIx_Get");
    publication = put(PMIX_GLOBAL, PRESENCE_KEY, &(struct pmix_value){PMIX_BOOL, .flag = true}) == 0
                      ? PUBLISHED
                      : PUBLICATION_FAILED;
}

/* Every version opens frameworks between connecting to PMIx and committing its keys. */
#define HOOKED "mca_base_framework_open"

static int (*open_framework)(void *framework, int flags);
static bool is_starting;

static int publish_and_open(void *framework, int flags) {
    if (is_starting && publication == NO_STORE)
        publish_if_connected();
    return open_framework(framework, flags);
}

static void hook_import(const struct object *object, const struct import *import, void *unused) {
    (void)unused;
    if (strcmp(import->name, HOOKED) == 0)
        object_write_entry(object, import->entry, (any_function)publish_and_open);
}

static bool hook_library(const struct object *object, void *unused) {
    if (!object_holds(object, (const void *)library.Init))
        return false;
    object_visit_imports(object, true, hook_import, unused);
    object_visit_imports(object, false, hook_import, unused);
    return true;
}

static struct pmix_proc peer;

void pmix_store_begin(void) {
    const char *name_space = getenv("PMIX_NAMESPACE");
    if (!name_space || !library_is_open_mpi())
        return;
    snprintf(peer.name_space, sizeof peer.name_space, "%s", name_space);
    open_framework = module_symbol((const void *)library.Init, HOOKED);
    is_starting = true;
    if (open_framework)
        objects_visit_relocated(hook_library, NULL);
}

enum publication pmix_store_end(void) {
    is_starting = false;
    return publication;
}

/* `number` is set if the value is one. */
static bool get(uint32_t rank, const char *key, const struct pmix_info *directive, int *number) {
    struct pmix_value *value = NULL;
    peer.rank = rank;
    if (pmix_get(&peer, key, directive, 1, &value) != 0)
        return false;
    *number = value->integer;
    free(value);
    return true;
}

/* Only a host's own keys are sure to be at hand. The launcher's daemons fetch the others, however
 * late their ranks are, and some wait for a missing one until the time is up. */
bool pmix_store_has(int rank) {
    enum { FETCH_LIMIT_S = 15, RANKS_PER_FURTHER_SECOND = 50 };
    static const struct pmix_info at_hand = {"pmix.immediate", .value = {PMIX_BOOL, .flag = true}};
    struct pmix_info fetched = {
        "pmix.timeout",
        .value = {PMIX_INT, .integer = FETCH_LIMIT_S + job.size / RANKS_PER_FURTHER_SECOND}};
    int number = 0;
    bool is_on_one_host =
        get(PMIX_RANK_WILDCARD, "pmix.local.size", &at_hand, &number) && number == job.size;
    return get((uint32_t)rank, PRESENCE_KEY, is_on_one_host ? &at_hand : &fetched, &number);
}
