#include "fixups/implementations.h"

#include "common/unknown_calls.h"
#include "fixups/library/window.h"
#include "fixups/window/across_hosts.h"
#include "fixups/window/handle.h"
#include "fixups/window/one_host.h"
#include "fixups/window/window.h"
#include "mpi/job.h"
#include "transport/host.h"

static void note_not_served(struct callsite site, const char *reason) {
    report_finding(&(struct raw_finding){.rule = RULE_WINDOW_NOT_SERVED, .call = site},
                   "%s is left to the library: %s", call_name(site.call), reason);
}

/* An operation that we do not intercept would not have its displacement converted. The program may
 * load its caller at any time, so what counts is whether the library has one. */
static bool serves_across_hosts(struct callsite site, const struct window_request *request,
                                int ranks_here) {
    bool is_on = job.common_fixups & FIXUP_SHARED;
    bool is_unsafe = is_on && shared_may_convert(request->size) && library_has_unknown_operation();
    bool serves = is_on && !highest_of_all(is_unsafe, request->comm);
    if (is_on && !serves)
        note_not_served(site, "the library has an operation that rmaguard does not intercept, and "
                              "would misplace its data");
    report_finding(&(struct raw_finding){.rule = RULE_SHARED_NOT_SHAREABLE,
                                         .call = site,
                                         .repaired = serves,
                                         .grading = serves ? AS_NOTE : AS_RULED},
                   "%s spans hosts: %d of its %d ranks share this host's memory%s",
                   call_name(site.call), ranks_here, request->members->count,
                   serves ? ", and RMA reaches the others" : "");
    return serves;
}

static int create_on_one_host(struct call_context *call, const struct window_request *request) {
    enum obstacle obstacle = handle_obstacle(call->window->flavor, request);
    call->window->shared = shared_prepare(call, request, &obstacle);
    if (obstacle && obstacle != OBSTACLE_ARGUMENTS)
        note_not_served(call->window->created, obstacle_text(obstacle));
    return call->window->shared ? one_host_create(call, request)
                                : library_window_create(call, request);
}

/* Returns how many of the window's ranks share this host, or 0 if the call has failed. */
static int split_by_host(const struct window_request *request, MPI_Comm *host_comm) {
    int ranks_here = 0;
    if (library.Comm_split_type(request->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, host_comm) ==
        MPI_SUCCESS)
        library.Comm_size(*host_comm, &ranks_here);
    return ranks_here;
}

static int create_shared(struct call_context *call, const struct window_request *request) {
    int ranks_here = request->members->count;
    if (!host_has_all(request->members)) {
        MPI_Comm host_comm = MPI_COMM_NULL;
        if (!(ranks_here = split_by_host(request, &host_comm)))
            return library_window_create(call, request);
        if (ranks_here < request->members->count &&
            serves_across_hosts(call->window->created, request, ranks_here))
            return across_hosts_create(call, request, host_comm);
        library.Comm_free(&host_comm);
    }
    if (ranks_here == request->members->count && job.common_fixups & FIXUP_SHARED)
        return create_on_one_host(call, request);
    return library_window_create(call, request);
}

/* Ranks that do not compare their epochs have not learnt who shares their host. */
static bool is_on_one_host(const struct window_request *request) {
    if (request->members->count == 1 || job.cross_checks)
        return request->members->count == 1 || host_has_all(request->members);
    MPI_Comm host_comm = MPI_COMM_NULL;
    int ranks_here = split_by_host(request, &host_comm);
    if (ranks_here)
        library.Comm_free(&host_comm);
    return ranks_here == request->members->count;
}

int implementation_create(struct call_context *call, const struct window_request *request) {
    enum flavor flavor = call->window->flavor;
    if (!request->members)
        return library_window_create(call, request);
    if (flavor == FLAVOR_SHARED)
        return create_shared(call, request);
    /* Across hosts the library's registered memory is better. */
    if (job.common_fixups & FIXUP_ALLOCATE &&
        (flavor == FLAVOR_ALLOCATE || request->members->count == 1) && is_on_one_host(request))
        return create_on_one_host(call, request);
    return library_window_create(call, request);
}
