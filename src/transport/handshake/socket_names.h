/* A store for a job on one host: a rank is listed while it holds a name among the abstract Unix
 * sockets. Nothing is sent to one, and a killed job leaves none behind. */
#pragma once

#include <stdbool.h>

bool socket_name_take(const char *job_name, long rank);
bool socket_name_exists(const char *job_name, long rank);
void socket_name_release(void);
