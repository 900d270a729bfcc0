#include "checker/races/accesses/threadprivate.h"

#include "checker/races/state.h"

#include <link.h>
#include <utlist.h>

static int holds_thread_local(struct dl_phdr_info *module, size_t size, void *address) {
    (void)size;
    for (int i = 0; module->dlpi_tls_data && i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS &&
            (uintptr_t)address - (uintptr_t)module->dlpi_tls_data < module->dlpi_phdr[i].p_memsz)
            return true;
    return false;
}

/* Another thread's flush may find the race. A variable is equally far from each pthread_t. */
bool race_is_in_threadprivate(const struct race *race, const struct access_record *later) {
    const struct access_record *earlier = &race->earlier;
    if (earlier->thread != later->thread || earlier->done > later->issued)
        return false;
    const struct recorder *owner = NULL;
    LL_SEARCH_SCALAR(races.recorders, owner, thread, later->thread);
    return owner &&
           dl_iterate_phdr(holds_thread_local, (void *)(race->bytes.first - owner->pthread +
                                                        (uintptr_t)pthread_self()));
}
