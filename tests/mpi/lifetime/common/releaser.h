/* A shared library that knows nothing of MPI. */
#pragma once

__attribute__((visibility("default"))) void release_in_a_library(void *block);
