/* Hooks on the entry points of GCC's OpenMP runtime that start or wait for work. */
#pragma once

void follow_gcc_openmp(const void *caller);
