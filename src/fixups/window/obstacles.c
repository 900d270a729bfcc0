#include "fixups/window/obstacles.h"

#include "common/unknown_calls.h"
#include "os/modules.h"
#include "os/pages.h"

_Atomic bool has_made_unknown_call;

enum obstacle loaded_obstacle(void) {
    if (load_relaxed(has_made_unknown_call) || unknown_window_call())
        return OBSTACLE_UNKNOWN_CALL;
    return gpu_runtime_is_loaded() ? OBSTACLE_GPU : OBSTACLE_NONE;
}

const char *obstacle_text(enum obstacle obstacle) {
    static const char *const texts[] = {
        [OBSTACLE_MEMORY] = "rmaguard could not get memory for its locks",
        [OBSTACLE_ROOM] = ("it may not fit the room that is left in " SHM_FOLDER),
        [OBSTACLE_LIBRARY] = "the library has no window that suits it and that rmaguard can serve",
        [OBSTACLE_TOOL] = "another PMPI tool intercepts window calls",
        [OBSTACLE_GPU] = "a GPU runtime is loaded, so buffers may be GPU memory",
        [OBSTACLE_UNKNOWN_CALL] = "the program has a window call that rmaguard does not intercept",
        [OBSTACLE_ARGUMENTS] = "its arguments are not valid"};
    return texts[obstacle];
}
