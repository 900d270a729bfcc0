#include "report/symbols/python_api.h"

#include "os/modules.h"

#include <pthread.h>
#include <string.h>

struct python_api python;

#define FIND(field, name) (api.field = (__typeof__(api.field))process_symbol(name))

bool python_api_find(void) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    struct python_api api = {0};
    const char *(*version)(void) = (const char *(*)(void))process_symbol("Py_GetVersion");
    bool is_whole =
        version &&
        (FIND(running_thread, "PyThreadState_GetUnchecked") ||
         FIND(running_thread, "_PyThreadState_UncheckedGet")) &&
        FIND(own_thread, "PyGILState_GetThisThreadState") &&
        FIND(take_gil, "PyEval_RestoreThread") && FIND(release_gil, "PyEval_SaveThread") &&
        FIND(current_frame, "PyEval_GetFrame") && FIND(frame_code, "PyFrame_GetCode") &&
        FIND(frame_line, "PyFrame_GetLineNumber") && FIND(attribute, "PyObject_GetAttrString") &&
        FIND(encode, "PyUnicode_EncodeFSDefault") && FIND(bytes_of, "PyBytes_AsString") &&
        FIND(release, "Py_DecRef") && FIND(fetch_error, "PyErr_Fetch") &&
        FIND(restore_error, "PyErr_Restore") && FIND(frame_caller, "PyFrame_GetBack") &&
        FIND(set_trace, "PyEval_SetTrace") && FIND(system_object, "PySys_GetObject") &&
        FIND(call, "PyObject_CallObject") && FIND(none, "_Py_NoneStruct");
    /* This came with 3.11. Before it, a traceback was written by counting references. */
    if (FIND(frame_position, "PyFrame_GetLasti"))
        FIND(dump_traceback, "_Py_DumpTraceback");
    else
        api.frame_position = api.frame_line;
    if (is_whole && strncmp(version(), "3.11.", strlen("3.11.")) == 0)
        is_whole = FIND(pause_collector, "PyGC_Disable") && FIND(resume_collector, "PyGC_Enable");
    pthread_mutex_lock(&mutex);
    if (is_whole && !python.release_gil)
        python = api;
    pthread_mutex_unlock(&mutex);
    return is_whole;
}

/* A destructor may call MPI while an exception is on its way. */
char *python_copy_attribute(void *object, const char *name) {
    void *error[3];
    python.fetch_error(&error[0], &error[1], &error[2]);
    void *text = python.attribute(object, name);
    void *bytes = text ? python.encode(text) : NULL;
    const char *characters = bytes ? python.bytes_of(bytes) : NULL;
    char *copy = characters ? strdup(characters) : NULL;
    python.release(bytes);
    python.release(text);
    python.restore_error(error[0], error[1], error[2]);
    return copy;
}
