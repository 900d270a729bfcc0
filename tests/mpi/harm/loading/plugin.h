#pragma once

#include <mpi.h>

void fence(MPI_Win win);
void put(MPI_Win win);
long size_of_second_segment(MPI_Win win);

/* From MPI_Init to MPI_Finalize, with one put outside an epoch. */
void faulty_job(void);
