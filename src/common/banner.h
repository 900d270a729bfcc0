/* What the text of MPI_Get_library_version tells of the library. */
#pragma once

#include <stddef.h>

/* Makes "MPICH 4.0.2" of "MPICH Version:\t4.0.2\n...", and "Open MPI 4.1.4" of
 * "Open MPI v4.1.4, package: ...". Overwrites `banner`. */
void banner_shorten(char *banner, char *text, size_t size);

/* MPICH's device, such as "ch4:ucx"; or "" if the banner does not tell. */
void banner_device(const char *banner, char *text, size_t size);
