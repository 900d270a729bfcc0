#include "model/job.h"

struct job job;
