#include "launch/environment.h"

#include "allocate.h"

#include <stdlib.h>

const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

void set_variable(const char *name, const char *value) {
    if (setenv(name, value, 1) != 0)
        out_of_memory();
}

const char *setting_name(int index) {
    return index < OPTION_COUNT    ? option_specs[index].variable
           : index == OPTION_COUNT ? RUN_VARIABLE
                                   : RUN_OUT_VARIABLE;
}
