/* The operations that give a request, as macros, so that a finding blames the line of use. */
#pragma once

#include "support/scenario.h"

#define RPUT(target, request) MPI_Rput(&one, 1, MPI_LONG, target, 1, 1, MPI_LONG, win, request)
#define RGET(result, request) MPI_Rget(result, 1, MPI_LONG, peer, 2, 1, MPI_LONG, win, request)
#define RADD(request)                                                                              \
    MPI_Raccumulate(&one, 1, MPI_LONG, peer, 0, 1, MPI_LONG, MPI_SUM, win, request)
#define RFETCH(result, request)                                                                    \
    MPI_Rget_accumulate(&one, 1, MPI_LONG, result, 1, MPI_LONG, peer, 0, 1, MPI_LONG, MPI_SUM,     \
                        win, request)
#define WAIT_FOR(request) MPI_Wait(request, MPI_STATUS_IGNORE)
