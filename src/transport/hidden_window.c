#include "transport/hidden_window.h"

#include "mpi/job.h"
#include "report/limits.h"
#include "state/comms.h"
#include "transport/tags.h"

#include <stdlib.h>
#include <sys/mman.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct hidden_window *windows; /* by rising id */
static _Atomic int window_count;

static bool fails_anywhere(int error, MPI_Comm comm) {
    return highest_of_all(error != MPI_SUCCESS, comm);
}

static bool expose(struct hidden_window *window) {
    library.Comm_set_errhandler(window->comm, MPI_ERRORS_RETURN);
    if (fails_anywhere(library.Win_create_dynamic(MPI_INFO_NULL, window->comm, &window->win),
                       window->comm))
        return false;
    library.Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    if (fails_anywhere(library.Win_attach(window->win, window->memory, (MPI_Aint)window->size),
                       window->comm)) {
        library.Win_free(&window->win);
        return false;
    }
    library.Win_lock_all(MPI_MODE_NOCHECK, window->win);
    return true;
}

static bool open_among(struct hidden_window *window, MPI_Comm comm) {
    if (library.Comm_split(comm, 0, 0, &window->comm) != MPI_SUCCESS)
        return false;
    if (expose(window))
        return true;
    library.Comm_free(&window->comm);
    return false;
}

static void add_to_list(struct hidden_window *window) {
    pthread_mutex_lock(&mutex);
    struct hidden_window **link = &windows;
    while (*link && (*link)->id < window->id)
        link = &(*link)->next;
    window->next = *link;
    *link = window;
    window_count++;
    pthread_mutex_unlock(&mutex);
}

static struct hidden_window *create(MPI_Comm comm, uint64_t members, size_t size) {
    struct hidden_window *window = malloc(sizeof *window);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int id = agree_on_tag(comm);
    bool has_room =
        window && memory != MAP_FAILED && id && WITHIN_LIMIT(HIDDEN_WINDOWS, window_count + 1);
    if (!highest_of_all(!has_room, comm) && has_room) {
        *window =
            (struct hidden_window){.memory = memory, .size = size, .members = members, .id = id};
        if (open_among(window, comm)) {
            add_to_list(window);
            return window;
        }
    }
    if (memory != MAP_FAILED)
        munmap(memory, size);
    free(window);
    return NULL;
}

struct hidden_window *hidden_window_join(MPI_Comm comm, size_t size) {
    const struct comm *known = handle_map_find(&known_comms, (uintptr_t)comm);
    pthread_mutex_lock(&mutex);
    struct hidden_window *window = windows;
    while (window && window->members != known->rank_map.hash)
        window = window->next;
    pthread_mutex_unlock(&mutex);
    /* Another thread may be making one, which only some ranks have listed so far. */
    int id = window ? window->id : 0;
    int extremes[] = {id, -id};
    library.Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, comm);
    if (!window || extremes[0] != -extremes[1])
        window = create(comm, known->rank_map.hash, size);
    if (window)
        window->users++;
    return window;
}

static void destroy(struct hidden_window *window) {
    struct hidden_window **link = &windows;
    while (*link != window)
        link = &(*link)->next;
    *link = window->next;
    window_count--;
    library.Win_unlock_all(window->win);
    if (library.Win_free(&window->win) == MPI_SUCCESS) {
        library.Comm_free(&window->comm);
        munmap(window->memory, window->size);
    }
    free(window);
}

/* With threads, ranks may disagree on whether a user is the last, so the window stays. */
void hidden_window_leave(struct hidden_window *window) {
    if (--window->users == 0 && !job.any_thread_multiple)
        destroy(window);
}

void hidden_windows_end(void) {
    while (windows)
        destroy(windows);
}
