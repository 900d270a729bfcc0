/* --profile: an observer that counts and times each RMA call by its call stack, and finds what it
 * has waited for. The command merges the ranks' records, and gives the advice. */
#pragma once

/* Before the program's first call. */
void profile_install(void);

/* In MPI_Init. It is collective if every rank has the profile on. */
void profile_start(void);

/* In MPI_Finalize: writes the profile to the journal. */
void profile_end(void);
