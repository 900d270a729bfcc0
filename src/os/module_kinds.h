/* Whose code a shared object holds, by a symbol or by the start of its name. */
#pragma once

/* Only an MPI library defines this: tools that export PMPI names have no use for it. */
#define LIBRARY_MARK "PMPI_Group_translate_ranks"

/* Cray names each build after its compiler, as in libmpi_gnu_123.so.12. */
#define CRAY_MODULES(stem)                                                                         \
    stem "gnu", stem "cray", stem "intel", stem "nvidia", stem "amd", stem "aocc"

#define MPI_MODULES                                                                                \
    "libmpi.so", "libmpich.so", "libmpi_abi.so", "libopen-", "mca_", "libpmix.so", "libucm.so",    \
        "libucp.so", "libucs.so", "libuct", "libfabric.so", "libmca_common", "libucc.so",          \
        "libibverbs.so", "libpsm", CRAY_MODULES("libmpi_")

#define MPI_BINDING_MODULES                                                                        \
    "libmpifort.so", "libmpichfort.so", "libmpi_mpifh.so", "libmpi_usempi", "libmpicxx.so",        \
        "libmpichcxx.so", "libmpi_cxx.so", CRAY_MODULES("libmpifort_")

/* MPI's helper threads, and our own checks and reports, run these. */
#define HELPER_MODULES                                                                             \
    "libevent", "libhwloc", "libunwind", "libdw.so", "libdw-", "libelf", "rg_", "libcapstone"

#define OPENMP_MODULES "libgomp", "libomp.so", "libiomp5.so"

#define ALLOCATOR_MODULES                                                                          \
    "libjemalloc", "libtcmalloc", "libmimalloc", "libtbbmalloc", "libhoard", "libasan",            \
        "libclang_rt"

#define C_LIBRARY_MODULES "libc.so", "libpthread.so", "ld-linux", "libdl.so", "libc-2.", "ld-2."

/* They touch the program's memory on its behalf. */
#define LANGUAGE_MODULES "libgfortran", "libstdc++", "libc++", "libm.so", "libmvec.so"
