/* Carries out this rank's part of a plan on `win`. */
#pragma once

#include "shared/model/plan.h"

/* Collective. Frees each operation's types as soon as its call has returned. */
void perform(struct plan *plan);
