#include "mpi/library.h"

#include "common/banner.h"
#include "os/modules.h"
#include "os/stderr.h"
#include "util/words.h"

#include <stdio.h>
#include <string.h>

union next_calls next_layer;
struct library_calls library;
any_function (*tool_behind)(enum call call);
bool tool_has_window_calls;
bool tool_has_creation_calls;
_Thread_local bool error_is_explained;
_Thread_local struct raising raising;

#ifdef MPI_ABI_VERSION
#define WINDOW_FROM_FORTRAN "PMPI_Win_fromint"
#else
#define WINDOW_FROM_FORTRAN "PMPI_Win_f2c"
#endif

static MPI_Win (*fortran_to_c)(fortran_int);
static bool is_open_mpi;
static char short_name[96];
static char device[64];

/* The loader trusts the table's argument counts; here the header can check them. */
#define ZERO(n) 0
#define ZERO_NONE
#define CHECK_ARITY(name, arity, ...)                                                              \
    _Static_assert(_Generic(PMPI_##name(REPEAT_##arity(ZERO)), int : 1), #name);
CALL_TABLE(CHECK_ARITY, SKIP_ROW, SKIP_ROW)
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
CALL_TABLE(SKIP_ROW, CHECK_ARITY, SKIP_ROW)
#endif

#define COPY(name, ...) library.name = (__typeof__(library.name))loader->library[CALL_##name];
#define FIND(name) library.name = (__typeof__(library.name))loader->find("PMPI_" #name);
#define REQUIRE(name) FIND(name) complete &= library.name != NULL;

bool library_bind(const struct loader *loader) {
    bool complete = true;
    tool_behind = loader->tool_behind;
    tool_has_window_calls = loader->tool_has_window_calls;
    tool_has_creation_calls = loader->tool_has_creation_calls;
    memcpy(next_layer.of, loader->next_layer, sizeof next_layer.of);
    CALL_TABLE(COPY, SKIP_ROW, SKIP_ROW)
    FIND(Type_get_envelope_c)
    OWN_CALLS(REQUIRE)
    fortran_to_c = (__typeof__(fortran_to_c))loader->find(WINDOW_FROM_FORTRAN);
    if (complete) {
        char banner[MPI_MAX_LIBRARY_VERSION_STRING] = "";
        module_mark_as_mpi((const void *)library.Comm_rank);
        library.Get_library_version(banner, &(int){0});
        banner_device(banner, device, sizeof device);
        banner_shorten(banner, short_name, sizeof short_name);
    }
#ifdef OPEN_MPI
    is_open_mpi = true;
#else
    is_open_mpi = library_is("Open MPI");
#endif
    return complete;
}

bool library_is_open_mpi(void) {
    return is_open_mpi;
}

const char *library_name(void) {
    return short_name;
}

bool library_is(const char *prefix) {
    return strncmp(short_name, prefix, strlen(prefix)) == 0;
}

bool library_has_device(const char *part) {
    return strstr(device, part);
}

bool library_has_standard(int major, int minor) {
    int version = 0;
    int subversion = 0;
    library.Get_version(&version, &subversion);
    return version > major || (version == major && subversion >= minor);
}

uintptr_t library_common_request(MPI_Comm self) {
    MPI_Request requests[2];
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        library.Isend(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, self, &requests[i]);
    const uintptr_t common = requests[0] == requests[1] ? (uintptr_t)requests[0] : 0;
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        library.Wait(&requests[i], MPI_STATUS_IGNORE);
    return common;
}

int library_highest_tag(void) {
    enum { LEAST_TAG_BOUND = 32767 };
    int *bound = NULL;
    int found = 0;
    library.Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &bound, &found);
    return found ? *bound : LEAST_TAG_BOUND;
}

int send_and_forget(const void *bytes, int length, int rank, int tag, MPI_Comm comm) {
    MPI_Request request;
    int error = library.Isend(bytes, length, MPI_BYTE, rank, tag, comm, &request);
    return error ? error : library.Request_free(&request);
}

void free_token_comm(MPI_Comm *comm) {
    for (int misses = 0, found = 0; misses < PROBES_TO_BE_SURE; misses += !found) {
        MPI_Status status;
        library.Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, *comm, &found, &status);
        if (found)
            library.Recv(NULL, 0, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, *comm,
                         MPI_STATUS_IGNORE);
    }
    library.Comm_free(comm);
}

int highest_of_all(int own, MPI_Comm comm) {
    int highest = own;
    library.Allreduce(&own, &highest, 1, MPI_INT, MPI_MAX, comm);
    return highest;
}

int reduce_at_end(const void *own, void *all, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
    MPI_Request request = MPI_REQUEST_NULL;
    const int error = library.Iallreduce(own, all, count, type, op, comm, &request);
    return error != MPI_SUCCESS ? error : library.Wait(&request, MPI_STATUS_IGNORE);
}

int raise_on_window(MPI_Win win, int error_class) {
    int rank = 0;
    /* The library's words would not tell whose lack it is. */
    if (error_class == MPI_ERR_NO_MEM && library.Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS)
        say("rank %d is out of memory for rmaguard's records, so a call fails", rank);
    error_is_explained = true;
    return raise_refusal(win, error_class);
}

int raise_refusal(MPI_Win win, int error_class) {
    raising = (struct raising){error_class, NULL};
    library.Win_call_errhandler(win, error_class);
    void (*handler)(void) = raising.handler;
    raising = (struct raising){MPI_SUCCESS, NULL};
    if (handler)
        handler();
    return error_class;
}

int raise_on_comm(MPI_Comm comm, int error_class) {
    error_is_explained = true;
    library.Comm_call_errhandler(comm, error_class);
    return error_class;
}

/* MPICH may have no such function, since its handles are the same in both languages. */
MPI_Win window_from_fortran(fortran_int win) {
    return fortran_to_c ? fortran_to_c(win) : (MPI_Win)(intptr_t)win;
}

int key_from_fortran(fortran_int key) {
#if !defined(OPEN_MPI) && !defined(MPI_ABI_VERSION)
    key--; /* MPICH numbers Fortran's predefined keys so. */
#endif
    return key;
}
