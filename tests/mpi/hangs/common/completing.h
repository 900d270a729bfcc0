/* Every form of wait and test, behind one signature. */
#pragma once

#include <mpi.h>

enum form { WAIT, TEST, WAITALL, TESTALL, WAITANY, TESTANY, WAITSOME, TESTSOME, FORMS };

/* Makes one call, which for WAIT and TEST is on requests[next]. Returns how many requests it
 * completed, and lists them in `indices` and `statuses`. The latter may be NULL. */
int complete(enum form form, int count, MPI_Request *requests, int next, int *indices,
             MPI_Status *statuses);
