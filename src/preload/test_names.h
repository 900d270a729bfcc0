/* In CTest under `rmaguard run`: gives each test its name. */
#pragma once

#include <stdbool.h>

enum { TEST_ENTRY_SIZE = 512 };

/* At load, in a process whose children are followed. */
void test_names_start(int argc, char **argv);

/* Whether the command is a test's. If so, `entry` becomes the environment's entry that names it.
 * Safe in a child of vfork. */
bool test_names_find(char *const *arguments, char entry[TEST_ENTRY_SIZE]);
