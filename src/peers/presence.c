#include "peers/presence.h"

#include "peers/pmi_store.h"
#include "peers/pmix_store.h"
#include "peers/socket_names.h"

#include <errno.h>
#include <stdatomic.h>

static atomic_flag is_starting = ATOMIC_FLAG_INIT;
static enum publication by_pmi;
static enum publication by_pmix;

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
