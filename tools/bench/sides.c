#include "sides.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAIRS = 31 };

struct side native;
struct side guarded;

/* From the library's file, since rmaguard redirects the symbols that are in memory. */
static void *native_function(const Dl_info *library, const char *file, const char *name) {
    const Elf64_Ehdr *header = (const void *)file;
    const Elf64_Shdr *sections = (const void *)(file + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        const Elf64_Sym *symbols = (const void *)(file + table->sh_offset);
        for (size_t i = 0; table->sh_type == SHT_DYNSYM && i < table->sh_size / sizeof *symbols;
             i++)
            if (strcmp(file + sections[table->sh_link].sh_offset + symbols[i].st_name, name) == 0)
                return (char *)library->dli_fbase + symbols[i].st_value;
    }
    return NULL;
}

void find_sides(void) {
    Dl_info library = {.dli_fname = ""};
    dladdr(dlsym(RTLD_NEXT, "PMPI_Comm_rank"), &library);
    int descriptor = open(library.dli_fname, O_RDONLY | O_CLOEXEC);
    const char *file =
        mmap(NULL, (size_t)lseek(descriptor, 0, SEEK_END), PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (file == MAP_FAILED) {
        perror("cannot read the MPI library");
        exit(2);
    }
    close(descriptor);
#define FIND(name)                                                                                 \
    native.name = (__typeof__(native.name))native_function(&library, file, "PMPI_" #name);         \
    guarded.name = (__typeof__(guarded.name))dlsym(RTLD_NEXT, "PMPI_" #name);
    TIMED_CALLS(FIND)
    if (native.Put == guarded.Put) {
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
