/* usage: host SCENARIO [LIBRARY FLAGS] */
#include "plugin.h"
#include "probes.h"

#include <stdlib.h>
#include <string.h>

#define FIND(name) ((__typeof__(&(name)))dlsym(library, #name))

static void *library;
static MPI_Win win;
static int *cells;

static void begin(__typeof__(MPI_Win_allocate) *allocate) {
    MPI_Init(NULL, NULL);
    allocate(64, 4, MPI_INFO_NULL, MPI_COMM_WORLD, &cells, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
}

static void end(void) {
    MPI_Win_free(&win);
    MPI_Finalize();
}

static void own_put(int target) {
    static const int value = 7;
    MPI_Put(&value, 1, MPI_INT, target, 0, 1, MPI_INT, win);
}

static void probes(void) {
    print_weak_references();
    print_look_ups();
    MPI_Init(NULL, NULL);
    print_look_ups();
    MPI_Finalize();
}

static void shares_an_epoch(void) {
    int rank = 0;
    begin(MPI_Win_allocate_shared);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    FIND(fence)(win);
    own_put(1 - rank);
    FIND(MPI_Win_fence)(0, win); /* The plug-in has none, so this is the library's. */
    printf("rank has %d and sees %ld bytes\n", *cells, FIND(size_of_second_segment)(win));
    end();
}

static void plugin_errs(void) {
    begin(MPI_Win_allocate);
    FIND(put)(win);
    end();
}

static void errs_through_the_handle(void) {
    begin(MPI_Win_allocate);
    FIND(PMPI_Win_flush_all)(win); // site: flush
    end();
}

static void calls_an_extension(void) {
    begin(MPI_Win_allocate);
    long (*call)(long, long, long, long, long, long, long, long, long) = NULL;
    *(void **)&call = dlsym(RTLD_DEFAULT, "MPIX_Put_notify");
    printf("rank got %ld\n", call(1, 2, 3, 4, 5, 6, 7, 8, 9));
    end();
}

static void keeps_its_dlerror(void) {
    if (dlopen("/no/such/plug-in", RTLD_NOW))
        exit(1);
    begin(MPI_Win_allocate);
    const char *after_init = dlerror();
    printf("rank after MPI_Init: %s\n", after_init ? "has an error" : "has none");
    if (dlopen("/no/such/plug-in", RTLD_NOW))
        exit(1);
    MPI_Win_lock_all(0, win);
    own_put(0);
    own_put(0);
    MPI_Win_unlock_all(win);
    own_put(0);
    MPI_Win_free(&win);
    const char *later = dlerror();
    printf("rank after a finding: %s\n", later ? later : "has none");
    MPI_Finalize();
}

static void open_until_tls_is_spent(void) {
    char name[32];
    int opened = 0;
    do
        snprintf(name, sizeof name, "./tls-%d.so", opened);
    while (dlopen(name, RTLD_NOW) && ++opened);
    printf("rank opened %d until %s\n", opened,
           strstr(dlerror(), "static TLS") ? "TLS was spent" : "another error");
}

static void spends_tls_first(void) {
    open_until_tls_is_spent();
    begin(MPI_Win_allocate);
    own_put(0);
    end();
}

static void spends_tls_last(void) {
    begin(MPI_Win_allocate);
    own_put(0);
    open_until_tls_is_spent();
    end();
}

static void crashes_in_the_library(void) {
    char packed[64];
    int position = 0;
    MPI_Datatype every_other;
    begin(MPI_Win_allocate);
    MPI_Type_vector(8, 1, 2, MPI_LONG, &every_other);
    MPI_Type_commit(&every_other);
    MPI_Pack((void *)16, 1, every_other, packed, sizeof packed, &position, MPI_COMM_SELF);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
#define ROW(name) {#name, name}
        ROW(probes),
        ROW(shares_an_epoch),
        ROW(plugin_errs),
        ROW(errs_through_the_handle),
        ROW(calls_an_extension),
        ROW(keeps_its_dlerror),
        ROW(spends_tls_first),
        ROW(spends_tls_last),
        ROW(crashes_in_the_library)};
    if (argc > 3 && !(library = dlopen(argv[2], (int)strtol(argv[3], NULL, 10))))
        return puts(dlerror()), 1;
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++)
        if (strcmp(argv[1], scenarios[i].name) == 0)
            return scenarios[i].run(), 0;
    return 2;
}
