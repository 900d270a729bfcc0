#include "state/thread_level.h"

struct callers callers;

void callers_start(enum thread_level level) {
    callers.level = level;
    callers.main_thread = thread_id();
    if (level == LEVEL_MULTIPLE)
        return;
    callers.trusted = callers.main_thread;
    callers.mask = UINT32_MAX;
}

void callers_note_thread(void) {
    if (callers.level == LEVEL_SERIALIZED && thread_id() != callers.main_thread)
        callers_forbid_all();
}

void callers_forbid_all(void) {
    callers.trusted = UINT32_MAX;
}
