/* What the generated programs run on. It is never instrumented, so rmaguard sees none of its loads
 * and stores as the program's. */
#ifndef RANDOM_RACES_HARNESS_H
#define RANDOM_RACES_HARNESS_H

#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>

enum { MOST_RANKS = 4, MOST_THREADS = 4, MOST_REQUESTS = 1024, WINDOWS = 2, AREAS = 3 };
enum { MOST_INTS = 8 * MOST_RANKS }; /* in a message's buffer */
enum flavour { NONE, ALLOCATE, CREATE, SHARED, DYNAMIC };
enum storage { STACK, HEAP, STATIC };
enum shape { PLAIN, VECTOR, INDEXED, RESIZED };

struct window {
    enum flavour flavour;
    int area, offset, unit;
    bool is_relaxed;
};

struct program {
    void (*run)(int caller); /* ten times the thread, plus the rank */
    int seed, steps, communicator;
    enum storage storage;
    struct window windows[WINDOWS];
};

struct members {
    int count, world_ranks[MOST_RANKS];
};

/* Generated; each list ends with zeros. */
extern const struct program programs[];
extern const struct members communicators[];
extern const int thread_level;

extern char *area[AREAS];
extern MPI_Win win[WINDOWS];
extern MPI_Aint base[WINDOWS][MOST_RANKS]; /* what to add to a displacement */
extern MPI_Comm comm[], ring[], any_tag;
extern MPI_Request request[MOST_REQUESTS];
extern int in[MOST_REQUESTS][MOST_INTS], out[MOST_INTS];
extern pthread_mutex_t mutex[2];

MPI_Datatype shaped(enum shape shape, MPI_Datatype element);
MPI_Group group(unsigned ranks); /* a bit for each */
void spawn(int caller);
void join(int caller);

/* Each repeats its MPI call until that succeeds. With no loop in a program's own code, none of its
 * accesses looks like polling, for which order would be assumed. */
void until_Test(MPI_Request *pending);
void until_Testall(MPI_Request *pending);
void until_Testany(MPI_Request *pending);
void until_Testsome(MPI_Request *pending);
void until_Request_get_status(MPI_Request *pending);
void until_Iprobe(int source, int tag, MPI_Comm among, MPI_Status *status);
void until_Improbe(int source, int tag, MPI_Comm among, MPI_Message *message, MPI_Status *status);
void until_Win_test(MPI_Win exposed);

/* The functions below put steps in order through a file, where rmaguard cannot see it. */
void pass(int step);
void await(int step, int callers);

#endif
