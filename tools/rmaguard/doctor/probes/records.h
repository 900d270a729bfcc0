/* What the processes of a probe tell `rmaguard doctor`: lines "MARK STAGE RANK KIND TEXT" on
 * stdout, which every launcher brings back from every host, with no file to share or to leave
 * behind. */
#pragma once

#include "util/compiler.h"

#include <stdarg.h>

#define RECORD_MARK "@rmaguard-probe "

enum { NO_RANK = -1, LONGEST_RECORD = 1024 };

/* Each kind is one character of the line. */
enum record {
    RECORD_STARTED = 'b',      /* the process runs */
    RECORD_UNUSABLE = 'u',     /* why no library could be loaded */
    RECORD_LIBRARY = 'l',      /* its path */
    RECORD_VERSION = 'v',      /* its name and release */
    RECORD_SETTING = 'o',      /* NAME=VALUE, a part of what turns its shared memory off */
    RECORD_JOINED = 'j',       /* MPI_Init has returned; the number of ranks */
    RECORD_HOST = 'h',         /* name, architecture and processor, separated by tabs */
    RECORD_BARRIER_TIME = 't', /* the seconds that a barrier takes */
    RECORD_MOVED = 'm',        /* the rank has made progress; where it is now */
    RECORD_WRONG = 'w',        /* a check has failed */
    RECORD_ERROR = 'e',        /* a call has returned an error */
    RECORD_CRASH = 'c',
    RECORD_SKIPPED = 's',
    RECORD_PASSED = 'p', /* all ranks are through their checks; what was checked */
    RECORD_ENDED = 'z',  /* MPI_Finalize has returned */
};

/* The words after the prober's own name. Any further ones are settings, as NAME=VALUE. */
enum prober_argument {
    ARGUMENT_PROBES = 1, /* their names, separated by commas */
    ARGUMENT_WORK,       /* the milliseconds for which a probe repeats itself */
    ARGUMENT_LIFETIME,   /* the seconds after which a process ends itself */
    ARGUMENT_MPI,        /* a family, the path of a library, or LAUNCHERS_MPI */
    ARGUMENT_SETTINGS,
};

#define LAUNCHERS_MPI "launcher"

/* Which of the job's probes this process is in, from 0. In MPI_Finalize it is their number. */
extern _Atomic int record_stage;

/* In one write, so that the lines of ranks do not mingle. */
void record(int rank, enum record kind, const char *format, ...) PRINTF(3, 4);
void record_list(int rank, enum record kind, const char *format, va_list arguments) PRINTF(3, 0);
