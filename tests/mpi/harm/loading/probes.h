/* Prints what a program finds when it asks for MPI calls that it may lack. */
#pragma once

#include <dlfcn.h>
#include <stdio.h>

#define WEAK(alias, name) extern void alias(void) __asm__(name) __attribute__((weak))
WEAK(weak_init, "MPI_Init");
WEAK(weak_session, "MPI_Session_init");
WEAK(weak_newest, "PMPI_Win_toint");
WEAK(weak_fortran, "mpi_win_get_attr_");

static inline void print_weak_references(void) {
    printf("rank: weak %d %d %d %d\n", !!weak_init, !!weak_session, !!weak_newest, !!weak_fortran);
}

static inline void print_look_ups(void) {
    static const char *const names[] = {"MPI_Init", "MPI_Put_c", "PMPI_Win_toint",
                                        "mpi_win_get_attr_"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        int is_found = dlsym(RTLD_DEFAULT, names[i]) != NULL;
        printf("rank: %s found %d, error %d\n", names[i], is_found, dlerror() != NULL);
    }
}
