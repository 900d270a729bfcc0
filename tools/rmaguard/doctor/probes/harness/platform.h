/* What the command is told about the library and the hosts. */
#pragma once

/* Works before MPI_Init too. After it, more of the library's parts are loaded and can be seen. */
void report_library(void);

void report_host(void);
