/* Run by linking_test.py. The plugin's free is still unbound when the window is made, and must not
 * be sent to the program's allocator, which aborts on a block that is not its own. */
#include "lifetime/common/memory.h"

#include <dlfcn.h>

SCENARIO(beside_another_allocator) {
    void (*allocate_or_release)(void **block) = NULL;
    void *block = NULL;
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_LAZY | RTLD_DEEPBIND);
    CHECK(plugin && dlsym(RTLD_DEFAULT, "test_allocator_releases"));
    *(void **)&allocate_or_release = dlsym(plugin, "allocate_or_release");
    allocate_or_release(&block);
    open_window("allocate");
    allocate_or_release(&block);
    CHECK(block == NULL);
}
