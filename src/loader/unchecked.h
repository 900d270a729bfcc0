/* A process whose MPI has no back end runs as it would without us, but must not seem checked. */
#pragma once

void unchecked_start(const char *library, const char *why);

int unchecked_exit_status(int status);
