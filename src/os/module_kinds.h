/* Whose code a shared object holds, by a symbol or by the start of its file name. All names of MPI
 * libraries and their parts are listed here. */
#pragma once

/* Only an MPI library defines this: tools that export PMPI names have no use for it. */
#define LIBRARY_MARK "PMPI_Group_translate_ranks"

/* X(family, a symbol that only its libraries define, pattern of the usual file name). Every library
 * of MPI 5 has the first symbol, whatever its ABI. cmake/FindEachMPI.cmake has the same patterns.
 */
#define MPI_ABIS(X)                                                                                \
    X("abi", "PMPI_Abi_get_version", "libmpi_abi.so.1*")                                           \
    X("openmpi", "ompi_mpi_comm_world", "libmpi.so.40*")                                           \
    X("mpich", "MPIR_Dup_fn", "libmpi*.so.12*")                                                    \
    X("mpich", "MPIR_Dup_fn", "libmpi.so.0*")

/* The sonames under which the doctor looks for each family's library. */
#define MPICH_SONAMES "libmpich.so.12", "libmpi.so.12", "libmpi.so.0"
#define OPEN_MPI_SONAMES "libmpi.so.40"
#define STANDARD_ABI_SONAMES "libmpi_abi.so.1"

/* Cray names each build after its compiler, as in libmpi_gnu_123.so.12. */
#define CRAY_MODULES(stem)                                                                         \
    stem "gnu", stem "cray", stem "intel", stem "nvidia", stem "amd", stem "aocc"

#define MPI_MODULES                                                                                \
    "libmpi.so", "libmpich.so", "libmpi_abi.so", "libopen-", "libopen_mpi.so", "mca_",             \
        "libpmix.so", "libucm.so", "libucp.so", "libucs.so", "libuct", "libfabric.so",             \
        "libmca_common", "libucc.so", "libibverbs.so", "libpsm", CRAY_MODULES("libmpi_")

/* A thread that sleeps in these is the library's too. Programs also use some of them directly, so
 * they are not exempt from the checks of memory, as MPI_MODULES are. */
#define MPI_THREAD_MODULES                                                                         \
    "libevent-", "libevent_core", "libevent_pthreads", "libmca_", "libpmi", "libhcoll", "liboshmem"

/* Besides the library itself, these may call the launcher's key-value store. */
#define PMI_CALLER_MODULES "libpmi.so", "libopen-pal", "mca_"

#define MPI_BINDING_MODULES                                                                        \
    "libmpifort.so", "libmpichfort.so", "libmpi_mpifh.so", "libmpi_usempi", "libmpicxx.so",        \
        "libmpichcxx.so", "libmpi_cxx.so", CRAY_MODULES("libmpifort_")

/* Libraries that MPI's helper threads, or our own checks and reports, run. */
#define HELPER_MODULES                                                                             \
    "libevent", "libhwloc", "libunwind", "libdw.so", "libdw-", "libelf", "rg_", "libcapstone"

#define OPENMP_MODULES "libgomp", "libomp.so", "libiomp5.so"

#define ALLOCATOR_MODULES                                                                          \
    "libjemalloc", "libtcmalloc", "libmimalloc", "libtbbmalloc", "libhoard", "libasan",            \
        "libclang_rt"

#define LIBC_MODULES "libc.so", "libpthread.so"
#define C_LIBRARY_MODULES LIBC_MODULES, "ld-linux", "libdl.so", "libc-2.", "ld-2."

/* Language runtimes, which touch the program's memory on its behalf. */
#define LANGUAGE_MODULES "libgfortran", "libstdc++", "libc++", "libm.so", "libmvec.so"

#define GPU_MODULES "libcuda.so", "libcudart.so", "libamdhip64.so", "libze_loader.so"
