/* Collective. Every rank uses every operation on every rank of `win`, and checks the results. */
#pragma once

enum epoch { FENCE, PSCW, EXCLUSIVE_LOCK, SHARED_LOCK, LOCK_ALL, EPOCH_KINDS };

void exercise_operations(enum epoch epoch);
