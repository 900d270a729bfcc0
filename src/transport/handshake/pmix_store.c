#include "transport/handshake/pmix_store.h"

#include "mpi/job.h"
#include "os/clock.h"
#include "os/modules.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* From the PMIx standard's ABI. The library may have PMIx built in, with no header installed. */
enum { PMIX_BOOL = 1, PMIX_INT = 6, PMIX_LOCAL = 1, PMIX_GLOBAL = 3, PMIX_ERR_NOT_FOUND = -46 };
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
static int (*pmix_put)(uint8_t scope, const char *key, struct pmix_value *);
static enum publication publication;
static bool is_starting;

/* The keys that the library puts for its transports. A rank that it can reach has one of them. */
static struct key {
    char *name;
    bool is_local; /* the key never leaves its host */
} library_keys[32];
static size_t library_key_count;

/* Open MPI 4 renames the functions of its own copy. */
#define RENAMED "OPAL_MCA_PMIX3X_"

static void *find_pmix(const char *renamed) {
    void *function = process_symbol(renamed);
    return function ? function : process_symbol(renamed + strlen(RENAMED));
}

/* Open MPI's default: every rank's keys have come to every host when MPI_Init returns. */
static bool library_collects_keys(void) {
    const bool *collects = process_symbol("opal_pmix_collect_all_data");
    return collects && *collects;
}

/* Only rank 0 puts the key "pml.base" if keys are collected. Otherwise every rank does. */
static int note_and_put(uint8_t scope, const char *key, struct pmix_value *value) {
    if (is_starting && library_key_count < COUNT_OF(library_keys) &&
        !(strstr(key, "pml.base") && library_collects_keys()) &&
        (library_keys[library_key_count].name = strdup(key)))
        library_keys[library_key_count++].is_local = scope == PMIX_LOCAL;
    return pmix_put(scope, key, value);
}

static void publish_if_connected(void) {
    int (*is_initialised)(void) = find_pmix(RENAMED "PMIx_Initialized");
    if (!is_initialised || !is_initialised())
        return;
    pmix_put = find_pmix(RENAMED "PMIx_Put");
    pmix_get = find_pmix(RENAMED "PMIx_Get");
    struct pmix_value yes = {PMIX_BOOL, .flag = true};
    publication = pmix_put(PMIX_GLOBAL, PRESENCE_KEY, &yes) == 0 ? PUBLISHED : PUBLICATION_FAILED;
}

/* Every version opens the frameworks of its transports, "bml" and "pml", after it has connected to
 * PMIx and before those put their keys. */
#define HOOKED "mca_base_framework_open"

struct framework {
    const char *project;
    const char *name;
};

static int (*open_framework)(struct framework *framework, int flags);

static int publish_and_open(struct framework *framework, int flags) {
    int error = open_framework(framework, flags);
    if (!is_starting ||
        (strcmp(framework->name, "bml") != 0 && strcmp(framework->name, "pml") != 0))
        return error;
    if (publication == NO_STORE)
        publish_if_connected();
    if (publication == PUBLISHED)
        hook_library_call(process_symbol(RENAMED "PMIx_Put") ? RENAMED "PMIx_Put" : "PMIx_Put",
                          (any_function)note_and_put);
    return error;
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
        hook_library_call(HOOKED, (any_function)publish_and_open);
}

enum publication pmix_store_end(void) {
    is_starting = false;
    return publication;
}

/* Returns PMIx's status. `number` is set if the value is one. Of any other value, only the shell is
 * freed. */
static int get(uint32_t rank, const char *key, const struct pmix_info *directive, int *number) {
    struct pmix_value *value = NULL;
    peer.rank = rank;
    int status = pmix_get(&peer, key, directive, 1, &value);
    if (status != 0)
        return status;
    *number = value->integer;
    free(value);
    return 0;
}

enum { FETCH_LIMIT_S = 15 };
static const struct pmix_info at_hand = {"pmix.immediate", .value = {PMIX_BOOL, .flag = true}};
static const struct pmix_info fetched = {"pmix.timeout",
                                         .value = {PMIX_INT, .integer = FETCH_LIMIT_S}};

static bool has_library_key(int rank, const struct pmix_info *directive, bool or_local) {
    int number = 0;
    for (const struct key *key = library_keys; key < library_keys + library_key_count; key++)
        if ((or_local || !key->is_local) && get((uint32_t)rank, key->name, directive, &number) == 0)
            return true;
    return false;
}

/* Daemons fetch the keys of other hosts, and some wait for a missing one until the time is up. So a
 * timeout proves nothing, and it fails the library's own requests for that rank too. But a rank's
 * keys travel together: once one of the library's has come, ours is here or does not exist.
 *
 * A rank that shares no transport with this one has none of those keys, but for "pml.base". Where
 * that is missing too, the keys were collected, and this host's daemon has the answer. */
bool pmix_store_has(int rank) {
    int number = 0;
    if (get((uint32_t)rank, PRESENCE_KEY, &at_hand, &number) == 0)
        return true;
    bool is_on_one_host =
        get(PMIX_RANK_WILDCARD, "pmix.local.size", &at_hand, &number) == 0 && number == job.size;
    bool has_come = has_library_key(rank, &at_hand, true);
    for (bool has_waited = true; has_waited && !has_come;) {
        uint64_t start = now_ns();
        has_come = has_library_key(rank, &fetched, is_on_one_host);
        has_waited = now_ns() - start > SECOND;
        if (has_waited && !has_come && library_collects_keys()) {
            int status = get((uint32_t)rank, PRESENCE_KEY, &at_hand, &number);
            has_come = status == 0 || status == PMIX_ERR_NOT_FOUND;
        }
    }
    return get((uint32_t)rank, PRESENCE_KEY, has_come || is_on_one_host ? &at_hand : &fetched,
               &number) == 0;
}
