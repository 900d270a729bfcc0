/* Names the frames that the ranks could not. */
#pragma once

#include "arguments.h"
#include "journal/results.h"

/* Names the frames that their binaries could not, from --debug and the system's debug files. */
void symbolise(struct results *results, const struct arguments *arguments);

/* Names only the crashes' frames, from the modules that they name. */
void symbolise_crashes(struct results *results);
