#pragma once

#include "arguments.h"
#include "results.h"

/* Names the frames that their binaries could not, from --debug and the system's debug files. */
void symbolise(struct results *results, const struct arguments *arguments);
