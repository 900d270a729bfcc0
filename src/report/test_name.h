/* The test that this process is running. */
#pragma once

enum { TEST_NAME_SIZE = 512 };

/* pytest's current test, or else `given`. NULL if there is none. */
const char *test_name(const char *given, char name[TEST_NAME_SIZE]);
