/* CTest does not tell a test its name. So the preload in CTest has the command list the tests, as
 * `rmaguard list-tests FOLDER CTEST [ARGUMENT...]`, and looks up each command that CTest starts.
 * The list is a file for each test, which is named after a hash of the test's command. */
#pragma once

#include "util/hash.h"

#define LIST_TESTS_COMMAND "list-tests"

struct test_command_file {
    char name[sizeof "0123456789abcdef"];
};

/* `hash` is from hash_text, of each word in turn. Safe in a child of vfork. */
static inline struct test_command_file test_command_file(uint64_t hash) {
    struct test_command_file file = {""};
    for (size_t i = 0; i + 1 < sizeof file.name; i++, hash >>= 4)
        file.name[i] = "0123456789abcdef"[hash % 16];
    return file;
}
