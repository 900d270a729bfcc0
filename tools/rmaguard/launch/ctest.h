/* `rmaguard list-tests`, which common/test_commands.h describes. */
#pragma once

/* `command` is CTest's own. Tests that cannot be listed stay without a name. */
void ctest_list_tests(char *folder, char *const *command);
