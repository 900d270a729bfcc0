/* What every C test program is built on. Its main runs the scenario named by argv[1]. */
#pragma once

#include <mpi.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef MPI_ABI_VERSION /* The standard ABI has these conversions in place of Fortran's. */
#define MPI_Win_c2f MPI_Win_toint
#define MPI_Win_f2c MPI_Win_fromint
#endif

enum { CELLS = 64, MAX_RANKS = 8 };

extern int rank, ranks;
extern int peer; /* the next rank, in a ring */
extern MPI_Win win;
extern long *cells; /* this rank's part of `win`, all zero at first */
extern const long one;

/* These two kinds of scenario run between MPI_Init and MPI_Finalize, with `win` made as `window=`
 * says. */
#define SCENARIO(name) DEFINE_SCENARIO(name, START_MPI)
#define THREADED_SCENARIO(name) DEFINE_SCENARIO(name, START_MPI_WITH_THREADS)
/* This kind starts MPI itself. Any scenario may free `win` or end MPI itself. */
#define UNSTARTED_SCENARIO(name) DEFINE_SCENARIO(name, START_NOTHING)

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)

/* Macros, so that a finding blames the line that uses them. */
#define PUT(target) MPI_Put(&one, 1, MPI_LONG, target, rank, 1, MPI_LONG, win)
#define ADD(target) MPI_Accumulate(&one, 1, MPI_LONG, target, 0, 1, MPI_LONG, MPI_SUM, win)

void check(bool holds, const char *condition, const char *file, int line);
int error_class(int code);

/* Collective. `kind` is allocate, create, shared or none. */
void open_window(const char *kind);
/* Collective, outside epochs: this rank's cell, once everyone's earlier epochs have ended. */
long settled(int cell);
/* Collective. Sets every rank's cells to zero, outside epochs. */
void clear_cells(void);

MPI_Group group_of(int world_rank);
MPI_Group everyone(void);

enum start { START_NOTHING, START_MPI, START_MPI_WITH_THREADS };

struct scenario {
    const char *name;
    void (*body)(void);
    enum start start;
    const struct scenario *next;
};

void register_scenario(struct scenario *scenario);

#define DEFINE_SCENARIO(name, start)                                                               \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static struct scenario scenario = {#name, name, start, 0};                                 \
        register_scenario(&scenario);                                                              \
    }                                                                                              \
    static void name(void)
