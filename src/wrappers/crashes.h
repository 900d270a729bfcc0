/* Gives a crash that follows an error the enforced status, where no `rmaguard run` will. */
#pragma once

/* After MPI_Init. A handler of the program's own, then or later, is left to decide. */
void crashes_enforce(void);
