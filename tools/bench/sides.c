#include "sides.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAIRS = 31 };

struct side native;
struct side guarded;

void find_sides(void) {
    Dl_info info;
    void *library = dladdr(dlsym(RTLD_NEXT, "PMPI_Comm_rank"), &info)
                        ? dlopen(info.dli_fname, RTLD_NOW | RTLD_NOLOAD)
                        : NULL;
#define FIND(name)                                                                                 \
    native.name = (__typeof__(native.name))dlsym(library, "PMPI_" #name);                          \
    guarded.name = (__typeof__(guarded.name))dlsym(RTLD_NEXT, "PMPI_" #name);
    TIMED_CALLS(FIND)
    if (!library || native.Put == guarded.Put) {
        fputs("this benchmark needs LD_PRELOAD=librmaguard.so\n", stderr);
        exit(2);
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void compare_sides(const char *name, double (*sample)(const struct side *side)) {
    static const char *const labels[] = {"native", "guarded", "added", "ratio"};
    double values[4][PAIRS];
    for (int pair = 0; pair < PAIRS; pair++) {
        for (int turn = 0; turn < 2; turn++) {
            bool is_guarded = (pair + turn) % 2;
            values[is_guarded][pair] = sample(is_guarded ? &guarded : &native);
        }
        values[2][pair] = values[1][pair] - values[0][pair];
        values[3][pair] = values[1][pair] / values[0][pair];
    }
    for (int i = 0; name && i < 4; i++) {
        qsort(values[i], PAIRS, sizeof(double), ascending);
        printf("%s/%s %.4f\n", name, labels[i], values[i][PAIRS / 2]);
    }
}
