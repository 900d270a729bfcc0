/* Hooks on the entry points of LLVM's and Intel's OpenMP runtime that start or wait for work. */
#pragma once

#include <stdbool.h>

/* Returns whether the process has such a runtime that can be followed. */
bool follow_llvm_openmp(const void *caller);
