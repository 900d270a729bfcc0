/* Reads this rank's settings, and agrees with the other ranks on what the job can check. */
#pragma once

/* Fills in the settings of `job`, and ends the job if they are invalid. Called after MPI_Init,
 * since a launcher may not notice a rank that exits before it. */
void settings_read(void);

/* Makes the handshake, fills in what `job` says of all ranks, and opens the journal and the log.
 * Returns the job's id. */
const char *settings_exchange(void);
