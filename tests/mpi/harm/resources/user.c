/* Programs that use their descriptors, signals and limits as they please. */
#include "support/scenario.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_DESCRIPTORS = 128, PAGE = 4096 };

static void put_out_of_bounds(void) {
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    MPI_Put(&one, 1, MPI_LONG, peer, CELLS, 1, MPI_LONG, win);
    MPI_Win_fence(0, win);
}

static int open_data(void) {
    return open("data", O_WRONLY | O_CREAT | O_APPEND, 0600);
}

SCENARIO(reuses_stderr) {
    fclose(stderr);
    CHECK(open_data() == STDERR_FILENO);
    put_out_of_bounds();
}

UNSTARTED_SCENARIO(reuses_stderr_before_init) {
    close(STDERR_FILENO);
    CHECK(open_data() == STDERR_FILENO);
    MPI_Init(NULL, NULL);
    open_window("allocate");
    put_out_of_bounds();
}

SCENARIO(reuses_stderr_and_crashes) {
    signal(SIGFPE, SIG_DFL); /* or the library's own handler writes there */
    CHECK(dup2(open_data(), STDERR_FILENO) == STDERR_FILENO);
    open_window("allocate");
    raise(SIGFPE);
}

/* The library's descriptors are its own only until MPI_Finalize. */
SCENARIO(reuses_every_descriptor) {
    put_out_of_bounds();
    MPI_Win_free(&win);
    MPI_Finalize();
    int data = open_data();
    for (int fd = STDERR_FILENO + 1; fd < MOST_DESCRIPTORS; fd++)
        dup2(data, fd);
    MPI_Win_fence(0, win);
}

static bool is_on(int fd, const char *suffix) {
    char link[32];
    char path[1024] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, suffix);
}

SCENARIO(reuses_the_journals_descriptor) {
    int data = open_data();
    int taken = 0;
    CHECK(chdir("/") == 0);
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        taken += is_on(fd, ".jsonl") && dup2(data, fd) == fd;
    CHECK(taken == 1);
    put_out_of_bounds();
}

SCENARIO(has_no_reader_of_stderr) {
    signal(SIGPIPE, SIG_DFL);
    put_out_of_bounds();
    sigset_t pending;
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGPIPE));
    printf("rank %d is done\n", rank);
}

SCENARIO(may_not_grow_a_file) {
    signal(SIGXFSZ, SIG_DFL);
    CHECK(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}) == 0);
    printf("rank %d is done\n", rank);
}

static int count_mappings_of_program(void) {
    char line[1024];
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps))
        count += strstr(line, "resources-user") != NULL;
    fclose(maps);
    return count;
}

/* To read its debug information is to map its file once more. */
SCENARIO(draws_a_note) {
    int before = count_mappings_of_program();
    win = MPI_WIN_NULL;
    MPI_Finalize();
    printf("rank %d %s\n", rank,
           count_mappings_of_program() > before ? "was read" : "was not read");
}

static int holds_handler(struct dl_phdr_info *object, size_t size, void *handler) {
    (void)size;
    for (int i = 0; strstr(object->dlpi_name, "/rmaguard/backend-") && i < object->dlpi_phnum; i++)
        if ((uintptr_t)handler - object->dlpi_addr - object->dlpi_phdr[i].p_vaddr <
            object->dlpi_phdr[i].p_memsz)
            return 1;
    return 0;
}

SCENARIO(counts_our_handlers) {
    int count = 0;
    struct sigaction action;
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &action) == 0)
            count += dl_iterate_phdr(holds_handler, (void *)action.sa_handler);
    printf("rank %d has %d\n", rank, count);
}

/* Nothing accesses the window, so it need not be readable. */
SCENARIO(protects_its_window) {
    char *memory = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Win_create(memory, PAGE, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    MPI_Win_fence(0, win);
    CHECK(mprotect(memory, PAGE, PROT_NONE) == 0);
    MPI_Win_fence(MPI_MODE_NOSTORE, win);
    MPI_Win_fence(MPI_MODE_NOSTORE, win);
}

SCENARIO(crashes) {
    raise(SIGFPE);
}

SCENARIO(only_starts) {
}
