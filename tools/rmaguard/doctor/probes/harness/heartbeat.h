/* Reports a rank's progress and its crash. heartbeat.c also has the reporting half of probe.h. */
#pragma once

/* Starts the thread that reports progress, since a rank that hangs cannot say where. */
void report_progress(void);

/* Reports a crash, and cleans up when the job is ended. Libraries install handlers of their own,
 * so call it again after MPI_Init. */
void handle_signals(void);
