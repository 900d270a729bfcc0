#include "checker/races/accesses/python_lines.h"

#include "checker/races/accesses/recording.h"
#include "instrument/recorder.h"
#include "report/symbols/python_api.h"
#include "report/symbols/python_places.h"

/* CPython's numbers for the events of a trace function. */
enum { TRACE_LINE = 2, TRACE_RETURN = 3 };

/* Where this thread's latest event was. */
static _Thread_local struct {
    const void *frame;
    int line;
    bool is_awaited; /* there has been none since the trace function was set */
} latest;

/* The access is then put down to the line that called the package. */
static bool is_in_package(const struct python_place *place) {
    return strstr(place->file, "-packages/numpy/") || strstr(place->file, "-packages/scipy/") ||
           strstr(place->file, "<__array_function__") || strstr(place->file, "<frozen ");
}

static void move_to(void *frame) {
    const void *site = frame ? python_site_of(frame) : NULL;
    const struct python_place *place = python_place_at(site_place(site));
    if (!own_recorder || (place && is_in_package(place)))
        return;
    recording_catch_up();
    recorder_set_line(own_recorder, (uintptr_t)site);
}

static int trace(void *object, void *frame, int event, void *argument) {
    (void)object, (void)argument;
    if (event != TRACE_LINE && event != TRACE_RETURN)
        return 0;
    void *caller = event == TRACE_RETURN ? python.frame_caller(frame) : NULL;
    void *running = event == TRACE_RETURN ? caller : frame;
    latest.frame = running;
    latest.line = running ? python.frame_line(running) : 0;
    latest.is_awaited = false;
    move_to(running);
    python.release(caller);
    return 0;
}

/* A debugger's or a coverage tool's function stays. Ours has no object, so sys.gettrace shows none.
 */
static bool has_own_trace(void) {
    void *error[3];
    python.fetch_error(&error[0], &error[1], &error[2]);
    void *ask = python.system_object("gettrace");
    void *function = ask ? python.call(ask, NULL) : NULL;
    python.release(function);
    python.restore_error(error[0], error[1], error[2]);
    return function != python.none;
}

/* The program may have set or cleared a trace function since its last call. Each setting is an
 * audit event, which a hook of the program's may refuse. */
static void follow_thread(void) {
    if (!own_recorder)
        return;
    if (has_own_trace()) {
        latest.frame = NULL;
        latest.is_awaited = false;
        move_to(NULL);
        return;
    }
    void *frame = python.current_frame();
    if (!frame || latest.is_awaited ||
        (frame == latest.frame && python.frame_line(frame) == latest.line))
        return;
    latest.is_awaited = true;
    python.set_trace(trace, NULL);
    move_to(frame);
}

void python_lines_start(void) {
    python_before_call = follow_thread;
}
