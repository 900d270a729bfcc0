/* The parts of a profile in words, for the text and the HTML page alike. The caller frees them. */
#pragma once

#include "profile/profile.h"

/* "solve at halo.c:12, from main at app.c:40" */
char *row_place(const struct profile_row *row);

/* "for rank 2's late MPI_Win_post in ..." */
char *cause_text(const struct profile_row *row, const struct profile_cause *cause);

/* `3 windows "halo" from MPI_Win_allocate in ...` */
char *window_text(const struct profile_row *window);

/* "3 ranks spent 4.2 s in RMA calls, ..." */
char *profile_headline(const struct profile *profile);
