/* The MPI library's name and version, from the text of MPI_Get_library_version. */
#pragma once

#include <stddef.h>

/* Makes "MPICH 4.0.2" of "MPICH Version:\t4.0.2\n...", and "Open MPI 4.1.4" of
 * "Open MPI v4.1.4, package: ...". Overwrites `banner`. */
void banner_shorten(char *banner, char *text, size_t size);
