#include "common/known_faults.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define MPICH_FAMILY "MPICH, MVAPICH, Intel"
#define OWN_MEMORY "MPI_Win_create, MPI_Win_create_dynamic"
#define ANY_MEMORY OWN_MEMORY ", MPI_Win_allocate"
#define FOR_ALLOCATED "allocate fixup cures it for MPI_Win_allocate on one host"
#define NO_THREADS "That adds the pt2pt component, whose windows refuse MPI_THREAD_MULTIPLE"

const struct known_fault known_faults[] = {
    {"context-ids", MPICH_FAMILY ", Open MPI",
     "each window takes a context id, of which MPICH has about 2,000 for windows and "
     "communicators together",
     .advice = "Free each window when it is no longer needed",
     .calls = ANY_MEMORY ", MPI_Win_allocate_shared", WHEN_MANY_WINDOWS},
    {"one-process-window", "Open MPI 4",
     "as Debian sets it up, it makes no window over the program's own memory on one process",
     "OMPI_MCA_osc=^ucx", "allocate fixup cures it", NO_THREADS, .calls = OWN_MEMORY,
     WHEN_REFUSED | WHEN_ONE_RANK},
    {"no-threads-over-tcp", "Open MPI 4", "over TCP it makes no window under MPI_THREAD_MULTIPLE",
     .advice = "Ask for a lower thread level, or use Open MPI 5", "threads", ANY_MEMORY,
     WHEN_REFUSED | WHEN_SEVERAL_HOSTS | WHEN_THREAD_MULTIPLE},
    {"no-window-over-tcp", "Open MPI 4",
     "as Debian sets it up, it has no one-sided component for TCP, so no window can span hosts",
     "OMPI_MCA_osc=^ucx", .advice = NO_THREADS,
     "rma-order, unaligned-base, odd-sizes, atomicity, compare-and-swap, pscw-groups, progress",
     ANY_MEMORY, WHEN_REFUSED | WHEN_SEVERAL_HOSTS},
    {"sibling-windows", "Open MPI 4",
     "communicators that were split from one and allocate windows at once on one host can fail "
     "or hang",
     "OMPI_MCA_osc_rdma_priority=0", "allocate fixup cures it", .calls = "MPI_Win_allocate",
     WHEN_REFUSED | WHEN_ONE_HOST | WHEN_PART_OF_JOB | WHEN_SMALL},
    {"attach-limit", "Open MPI", "a dynamic window takes only 64 regions",
     "OMPI_MCA_osc_rdma_max_attach=4096", .advice = "Give any number that is large enough",
     .calls = "MPI_Win_attach", WHEN_REFUSED | WHEN_MANY_REGIONS},
    {"compare-and-swap-crash", "Open MPI 4",
     "a compare-and-swap of 8 bytes within one host crashes",
     "OMPI_MCA_btl_vader_single_copy_mechanism=none", FOR_ALLOCATED,
     "A window from MPI_Win_create then needs OMPI_MCA_osc=^ucx as well", "compare-and-swap",
     "MPI_Compare_and_swap, mca_btl_vader.so", WHEN_CRASHED},
    {"aligned-to-8", "Open MPI 4",
     "the memory of an allocated or shared window may be aligned to 8 bytes only",
     .fixup = "default fixups cure it", "Allocate 16 bytes more, and round the base up"},
    {"slow-strides", "Open MPI 4",
     "within one host, a put with a strided datatype can take 100 times as long as a message",
     .fixup = FOR_ALLOCATED, "Pack the data, and put it in one piece"},
    {"base-rounded-down", "MPICH 4.0",
     "over UCX it rounds a window's base down to 16 bytes, and misplaces the data",
     .fixup = "library fixup cures it", .probes = "unaligned-base, odd-sizes",
     .circumstances = WHEN_ACCEPTED},
    {"early-get", "MPICH 4, MVAPICH 4",
     "over UCX the request of an MPI_Rget ends before its data has come, if a datatype has holes",
     .fixup = "library fixup cures it"},
    {"posts-miscounted", "MPICH 4, MPICH 5, MVAPICH 4",
     "it counts posts without their sender, so changing groups can hang or get wrong data",
     .fixup = "library fixup cures it", .probes = "pscw-groups", .circumstances = WHEN_ACCEPTED},
    {"polling-stalls", MPICH_FAMILY,
     "a rank that only polls its own window serves no other rank's operations",
     .fixup = "library fixup cures it", .probes = "polling", .circumstances = WHEN_ACCEPTED},
    {"busy-target", MPICH_FAMILY, "a passive operation waits while its target computes",
     "MPIR_CVAR_ASYNC_PROGRESS=1", FOR_ALLOCATED, .advice = "That takes a thread on each rank"},
    {"busy-target-of-create", "Open MPI 4",
     "a passive operation on a window from MPI_Win_create may wait while its target computes",
     .advice = "Make the window with MPI_Win_allocate"},
    {"shared-across-hosts", "MPICH 3, MPICH 4.0",
     "it accepts MPI_Win_allocate_shared across hosts, and the first direct access crashes",
     .fixup = "shared fixup cures it", .probes = "shared-across-hosts",
     .circumstances = WHEN_ACCEPTED},
    {"finalize-over-tcp", "MPICH 4.0", "it often hangs in MPI_Finalize over TCP",
     .advice = "Use MPICH 5", "finalize", .circumstances = WHEN_ACCEPTED},
    {NULL},
};

/* With `has_releases`, an item also matches a text that goes on with more than a digit. */
static bool is_listed(const char *list, const char *text, bool has_releases) {
    for (const char *item = list; item && *item; item += strspn(item, ", ")) {
        size_t length = strcspn(item, ",");
        if (strncmp(item, text, length) == 0 &&
            (has_releases ? !isdigit((unsigned char)text[length])
                          : !text[length] || strcmp(text + length, "_c") == 0))
            return true;
        item += length;
    }
    return false;
}

static bool applies(const struct known_fault *fault, const char *library, unsigned circumstances) {
    return is_listed(fault->libraries, library, true) && !(fault->circumstances & ~circumstances);
}

const struct known_fault *known_fault_of_call(const char *library, const char *call,
                                              unsigned circumstances) {
    for (const struct known_fault *fault = known_faults; fault->name; fault++)
        if (is_listed(fault->calls, call, false) && applies(fault, library, circumstances))
            return fault;
    return NULL;
}

const struct known_fault *known_fault_of_probe(const char *library, const char *probe,
                                               unsigned circumstances) {
    for (const struct known_fault *fault = known_faults; fault->name; fault++)
        if (is_listed(fault->probes, probe, false) && applies(fault, library, circumstances))
            return fault;
    return NULL;
}

static void add_sentence(struct fault_text *to, const char *before, const char *text,
                         const char *after) {
    size_t length = strlen(to->text);
    if (text)
        snprintf(to->text + length, sizeof to->text - length, "%s%s%s%s", length ? ". " : "",
                 before, text, after);
}

static void add_remedy(struct fault_text *to, const struct known_fault *fault) {
    add_sentence(to, "Set ", fault->setting, " on every rank");
    add_sentence(to, "", fault->advice, "");
    add_sentence(to, "Under rmaguard the ", fault->fixup, "");
}

struct fault_text known_fault_remedy(const struct known_fault *fault) {
    struct fault_text remedy = {""};
    add_remedy(&remedy, fault);
    return remedy;
}

struct fault_text progress_advice(const char *library) {
    struct fault_text advice = {"the library serves a rank's window only while that rank is in an "
                                "MPI call. One cure is to call MPI_Iprobe there now and then"};
    for (const struct known_fault *fault = known_faults; fault->name; fault++)
        if (strstr(fault->name, "busy-target") && applies(fault, library, 0))
            add_remedy(&advice, fault);
    return advice;
}

struct fault_text known_fault_describe(const struct known_fault *fault) {
    struct fault_text all;
    snprintf(all.text, sizeof all.text, "this looks like the library's known fault %s: %s",
             fault->name, fault->effect);
    add_remedy(&all, fault);
    return all;
}

/* Open MPI's rdma component takes three of its 65,536 ids for a window. */
size_t known_window_limit(const char *library) {
    return is_listed("Open MPI, Intel", library, true) ? 16384 : 2048;
}
