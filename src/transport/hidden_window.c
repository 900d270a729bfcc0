#include "transport/hidden_window.h"

#include "mpi/job.h"
#include "report/limits.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <utlist.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct hidden_window *windows; /* by rising id, so that all ranks free them in one order */
static _Atomic int window_count;

static bool fails_anywhere(int error, const struct hidden_window *window) {
    return highest_of_all(error != MPI_SUCCESS, window->comm);
}

static bool create_allocated(struct hidden_window *window) {
    int error = library.Win_allocate((MPI_Aint)window->size, 1, MPI_INFO_NULL, window->comm,
                                     (void *)&window->memory, &window->win);
    if (error == MPI_SUCCESS)
        memset(window->memory, 0, window->size);
    return !fails_anywhere(error, window);
}

static bool create_dynamic(struct hidden_window *window) {
    if (fails_anywhere(library.Win_create_dynamic(MPI_INFO_NULL, window->comm, &window->win),
                       window))
        return false;
    library.Win_set_errhandler(window->win, MPI_ERRORS_RETURN);
    if (!fails_anywhere(library.Win_attach(window->win, window->memory, (MPI_Aint)window->size),
                        window))
        return true;
    library.Win_free(&window->win);
    return false;
}

static bool open_window(struct hidden_window *window, MPI_Comm comm) {
    if (library.Comm_split(comm, 0, 0, &window->comm) != MPI_SUCCESS)
        return false;
    library.Comm_set_errhandler(window->comm, MPI_ERRORS_RETURN);
    bool is_open = window->id ? create_dynamic(window) : create_allocated(window);
    if (is_open)
        library.Win_lock_all(MPI_MODE_NOCHECK, window->win);
    else
        library.Comm_free(&window->comm);
    return is_open;
}

bool hidden_window_allocate(struct hidden_window *window, MPI_Comm comm, size_t size) {
    *window = (struct hidden_window){.size = size};
    return open_window(window, comm);
}

void hidden_window_free(struct hidden_window *window) {
    library.Win_unlock_all(window->win);
    if (library.Win_free(&window->win) != MPI_SUCCESS)
        return;
    library.Comm_free(&window->comm);
    if (window->id)
        munmap(window->memory, window->size);
}

static int by_id(const struct hidden_window *one, const struct hidden_window *other) {
    return one->id - other->id;
}

static struct hidden_window *add_dynamic(MPI_Comm comm, uint64_t members, size_t size) {
    struct hidden_window *window = malloc(sizeof *window);
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int id = agree_on_tag(comm);
    bool has_room =
        window && memory != MAP_FAILED && id && WITHIN_LIMIT(HIDDEN_WINDOWS, window_count + 1);
    if (!highest_of_all(!has_room, comm) && has_room) {
        *window =
            (struct hidden_window){.memory = memory, .size = size, .members = members, .id = id};
        if (open_window(window, comm)) {
            pthread_mutex_lock(&mutex);
            LL_INSERT_INORDER(windows, window, by_id);
            window_count++;
            pthread_mutex_unlock(&mutex);
            return window;
        }
    }
    if (memory != MAP_FAILED)
        munmap(memory, size);
    free(window);
    return NULL;
}

struct hidden_window *hidden_window_join(MPI_Comm comm, uint64_t members, size_t size) {
    struct hidden_window *window = NULL;
    pthread_mutex_lock(&mutex);
    LL_SEARCH_SCALAR(windows, window, members, members);
    pthread_mutex_unlock(&mutex);
    /* Another thread may be making one, which only some ranks have listed so far. */
    int id = window ? window->id : 0;
    int extremes[] = {id, -id};
    library.Allreduce(MPI_IN_PLACE, extremes, 2, MPI_INT, MPI_MAX, comm);
    if (!window || extremes[0] != -extremes[1])
        window = add_dynamic(comm, members, size);
    if (window)
        window->users++;
    return window;
}

static void remove_dynamic(struct hidden_window *window) {
    LL_DELETE(windows, window);
    window_count--;
    hidden_window_free(window);
    free(window);
}

/* With threads, ranks may disagree on whether a user is the last, so the window stays. */
void hidden_window_leave(struct hidden_window *window) {
    if (--window->users == 0 && !job.any_thread_multiple)
        remove_dynamic(window);
}

void hidden_windows_end(void) {
    while (windows)
        remove_dynamic(windows);
}
