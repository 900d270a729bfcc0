/* Keeps the program's dlerror across our own calls of dlopen and dlsym: both a message that it has
 * yet to ask for, and one that it still points to. errno is kept too. */
#pragma once

struct dlerror_state {
    void *result;
    int error_number;
};

/* The thread then has no error, until dlerror_restore. */
struct dlerror_state dlerror_set_aside(void);

/* Drops any error of ours. */
void dlerror_restore(struct dlerror_state saved);
