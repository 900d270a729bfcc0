#pragma once

/* Once the journal is open. Does nothing unless this job was spawned. */
void note_parent_job(void);
