/* Rank 1's fetches from PMIx time out for a while, from the first that asks for rmaguard's key. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { PMIX_ERR_TIMEOUT = -24, OUTAGE_S = 7 };

int PMIx_Get(const void *process, const char *key, const void *info, size_t count, void *value);

int PMIx_Get(const void *process, const char *key, const void *info, size_t count, void *value) {
    static time_t outage_end;
    static int has_told;
    const char *rank = getenv("PMIX_RANK");
    if (!outage_end && key && strcmp(key, "rmaguard") == 0 && rank && strcmp(rank, "1") == 0)
        outage_end = time(NULL) + OUTAGE_S;
    if (time(NULL) < outage_end) {
        sleep(2);
        return PMIX_ERR_TIMEOUT;
    }
    if (outage_end && !has_told++)
        fputs("the daemon answers again\n", stderr);
    __typeof__(&PMIx_Get) next = dlsym(dlopen("libpmix.so.2", RTLD_LAZY), "PMIx_Get");
    return next(process, key, info, count, value);
}
