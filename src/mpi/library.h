/* The MPI library's functions. The back end links to none of them: the loader finds them. */
#pragma once

#include "common/backend.h"

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "mpi/mpi4.h"

/* What rmaguard calls, besides the TYPED rows of the table. */
/* clang-format off */
#define OWN_CALLS(X)                                                                               \
    X(Accumulate) X(Allgather) X(Allreduce) X(Bcast) X(Cancel) X(Cartdim_get)                      \
    X(Comm_call_errhandler) X(Comm_create_keyval) X(Comm_dup) X(Comm_free) X(Comm_free_keyval)     \
    X(Comm_get_attr) X(Comm_get_errhandler) X(Comm_get_parent) X(Comm_group) X(Comm_rank)          \
    X(Comm_remote_group) X(Comm_remote_size) X(Comm_set_attr) X(Comm_set_errhandler) X(Comm_size)  \
    X(Comm_split) X(Comm_split_type) X(Comm_test_inter) X(Compare_and_swap)                        \
    X(Dist_graph_neighbors_count) X(Errhandler_free) X(Error_string) X(Fetch_and_op) X(Get)        \
    X(Get_accumulate) X(Get_count) X(Get_library_version) X(Get_version) X(Graph_neighbors_count)  \
    X(Group_size) X(Group_translate_ranks) X(Iallreduce) X(Ibcast) X(Ineighbor_allgather)          \
    X(Info_delete) X(Info_free) X(Info_get) X(Info_set) X(Iprobe) X(Irecv) X(Ireduce) X(Iscan)     \
    X(Isend) X(Issend) X(Error_class)                                                              \
    X(Neighbor_allgather) X(Op_create) X(Op_free) X(Pack) X(Query_thread) X(Recv) X(Reduce)        \
    X(Reduce_local) X(Request_free) X(Scan) X(Send) X(Sendrecv) X(Test) X(Test_cancelled)          \
    X(Topo_test) X(Type_contiguous) X(Type_create_struct) X(Type_get_envelope)                     \
    X(Type_get_extent_x) X(Type_get_true_extent_x) X(Type_size_x) X(Wait) X(Cart_shift)            \
    X(Dist_graph_neighbors) X(Grequest_complete) X(Grequest_start)
/* clang-format on */

#define OWN_MEMBER(name) __typeof__(PMPI_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define TYPED_MEMBER(name, ...) OWN_MEMBER(name)
#define UNTYPED_MEMBER(name, ...) any_function name;

/* For the program's calls. Another PMPI tool may stand between this and the library. */
INTERNAL union next_calls {
    struct {
        CALL_TABLE(TYPED_MEMBER, UNTYPED_MEMBER, UNTYPED_MEMBER)
    };
    any_function of[CALL_COUNT];
} next_layer;

/* For our own calls, which no tool should see. Calls newer than MPI 3.1 may be NULL. */
INTERNAL struct library_calls {
    CALL_TABLE(TYPED_MEMBER, SKIP_ROW, SKIP_ROW)
    OWN_CALLS(OWN_MEMBER)
    OWN_MEMBER(Type_get_envelope_c)
} library;

bool library_bind(const struct loader *loader);

/* As in struct loader. */
INTERNAL any_function (*tool_behind)(enum call call);
INTERNAL bool tool_has_window_calls;
INTERNAL bool tool_has_creation_calls;

/* Under the standard ABI the header does not tell. */
bool library_is_open_mpi(void);

/* "MPICH 4.0.2". */
const char *library_name(void);

/* Whether library_name begins so. */
bool library_is(const char *prefix);

/* From MPICH's "Device: ch4:ucx". A derivative has its own name before that, or tells no device. */
bool library_has_device(const char *part);

/* Whether the library claims that version of the standard, or a later one. */
bool library_has_standard(int major, int minor);

int library_highest_tag(void);

/* The handle of requests that are complete from the start, or 0 if they differ. */
uintptr_t library_common_request(MPI_Comm self);

/* A probe may bring in a message that only a later one sees. */
enum { PROBES_TO_BE_SURE = 4 };

/* Never waits. The bytes must stay as they are for good. */
int send_and_forget(const void *bytes, int length, int rank, int tag, MPI_Comm comm);

/* For one of ours that carries the tokens of posts. A faulty program may leave some unreceived, for
 * which MPICH 5 would abort. */
void free_token_comm(MPI_Comm *comm);

/* Collective. How ranks agree on an outcome: any error outranks success. */
int highest_of_all(int own, MPI_Comm comm);

/* MPI_Allreduce for the end of a job, when the program may have lowered its limit on file size.
 * MPICH 5 makes a file for a communicator once it has had a few blocking ones. */
int reduce_at_end(const void *own, void *all, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm);

/* Whether the error of this thread's present call needs no word on the library: rmaguard has raised
 * it, or has explained it already, or does not check what may have caused it. */
INTERNAL _Thread_local bool error_is_explained;

/* Set while raise_on_window is in the library. The program's handler is left here to run after
 * that, since it may jump or call MPI, and MVAPICH holds the window's mutex meanwhile. */
INTERNAL _Thread_local struct raising {
    int error_class;
    void (*handler)(void);
} raising;

/* As raise_on_window, for a correct call whose refusal needs explaining. */
COLD int raise_refusal(MPI_Win win, int error_class);

/* Raises an error as the library would, and returns it. */
COLD int raise_on_window(MPI_Win win, int error_class);
COLD int raise_on_comm(MPI_Comm comm, int error_class);

#ifdef MPI_ABI_VERSION
typedef int fortran_int; /* The standard ABI has no MPI_Fint. */
#else
typedef MPI_Fint fortran_int;
#endif

MPI_Win window_from_fortran(fortran_int win);
int key_from_fortran(fortran_int key);
