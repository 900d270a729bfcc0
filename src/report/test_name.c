#include "report/test_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* pytest adds the phase, as in "test_halo.py::test_edges (call)". */
const char *test_name(const char *given, char name[TEST_NAME_SIZE]) {
    const char *current = getenv("PYTEST_CURRENT_TEST");
    if (!current || !*current)
        return given;
    const char *phase = strrchr(current, ' ');
    size_t length = phase && phase[1] == '(' ? (size_t)(phase - current) : strlen(current);
    snprintf(name, TEST_NAME_SIZE, "%.*s", (int)length, current);
    return name;
}
