/* usage: serial [LIBRARY FLAGS close|FUNCTION]...
 * A program without MPI. It opens each library, and closes it again or calls the function. */
#include "probes.h"

#include <stdlib.h>
#include <string.h>

int main(int argc, char **argv) {
    print_weak_references();
    print_look_ups();
    for (int i = 1; i + 2 < argc; i += 3) {
        void *library = dlopen(argv[i], (int)strtol(argv[i + 1], NULL, 10));
        if (!library)
            return puts(dlerror()), 1;
        print_look_ups();
        if (strcmp(argv[i + 2], "close") == 0)
            dlclose(library);
        else
            ((void (*)(void))dlsym(library, argv[i + 2]))();
    }
    return 0;
}
