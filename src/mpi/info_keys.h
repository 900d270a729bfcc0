/* Reading info keys. */
#pragma once

#include "mpi/library.h"
#include "mpi/promise.h"

struct hint_value {
    char text[24]; /* empty if the key is not there */
};

struct hint_value hint_of(MPI_Info info, const char *key);

bool hint_is_true(MPI_Info info, const char *key);

/* The value of mpi_minimum_memory_alignment; 0 unless it is a power of two. */
uint32_t alignment_wished(MPI_Info info);

/* For a key that is true or false, and was given to `win` in `info`. */
enum promise promise_of(MPI_Info info, MPI_Win win, const char *key);

/* For a key with any value, which is new in that version of MPI. */
enum promise promise_since(MPI_Info info, MPI_Win win, const char *key, int major, int minor);
