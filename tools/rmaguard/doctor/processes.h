/* The tree of processes, as /proc shows it. */
#pragma once

#include <sys/types.h>

/* 0 if the process has no parent, or is gone. */
pid_t parent_of(pid_t process);

/* Kills and reaps the caller's children. In a subreaper, that ends all descendants. */
void kill_descendants(void);
