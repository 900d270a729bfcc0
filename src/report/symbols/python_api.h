/* The functions of CPython that we use. They are looked up in the process, and nothing is known of
 * its structures, so one build serves every version from 3.9 on. */
#pragma once

#include "util/compiler.h"

#include <stdbool.h>

INTERNAL struct python_api {
    /* These need no GIL. */
    void *(*running_thread)(void); /* before 3.12, whichever thread has the GIL */
    void *(*own_thread)(void);
    void (*dump_traceback)(int fd, void *thread); /* NULL if hidden, or if it needs the GIL */
    void (*take_gil)(void *thread);

    void *(*release_gil)(void);
    void *(*current_frame)(void);
    void *(*frame_caller)(void *frame);
    void *(*frame_code)(void *frame);
    int (*frame_line)(void *frame);
    int (*frame_position)(void *frame); /* the instruction where that is quicker, or the line */
    void *(*attribute)(void *object, const char *name);
    void *(*encode)(void *text);
    const char *(*bytes_of)(void *bytes);
    void (*release)(void *object);
    void (*fetch_error)(void **type, void **value, void **traceback);
    void (*restore_error)(void *type, void *value, void *traceback);
    void (*set_trace)(int (*trace)(void *, void *frame, int event, void *), void *object);
    void *(*system_object)(const char *name);
    void *(*call)(void *callable, void *arguments);
    void *none;
    /* NULL unless making a frame's object can start the collector, which runs program code. */
    int (*pause_collector)(void);
    int (*resume_collector)(void);
} python;

/* Fills in `python`. False if the process has no CPython, or one that is too old. */
bool python_api_find(void);

/* A copy of a text attribute, for the caller to free; or NULL. Needs the GIL. */
char *python_copy_attribute(void *object, const char *name);
