#include "checker/races/sampling/waiting_code.h"

#include "checker/races/accesses/instructions.h"
#include "checker/races/accesses/polling.h"
#include "os/modules.h"
#include "os/own_stack.h"
#include "os/safe_read.h"
#include "os/unwinder.h"
#include "report/symbols/code_modules.h"
#include "util/handle_map.h"

#include <stdlib.h>
#include <string.h>

enum {
    FRAMES_SEARCHED = 3,
    DEEPEST_CALL = 3,
    VISITED_BITS = 15,
    MOST_INSTRUCTIONS = 1 << (VISITED_BITS - 1)
};

struct search {
    bool may_wait;
    size_t open;
    size_t instructions;
    struct path {
        uint64_t at;
        int depth;
    } paths[MOST_INSTRUCTIONS + 1];
    uint64_t visited[1 << VISITED_BITS];
};

static bool is_first_visit(struct search *search, uint64_t at) {
    size_t slot = hash_slot(at, VISITED_BITS);
    while (search->visited[slot] && search->visited[slot] != at)
        slot = (slot + 1) % COUNT_OF(search->visited);
    const bool is_first = !search->visited[slot];
    search->visited[slot] = at;
    return is_first;
}

/* Returns whether the path has such code. */
static bool follow(struct search *search, struct path path) {
    for (struct instruction instruction; is_first_visit(search, path.at);
         path.at = instruction.flow == JUMPS ? instruction.destination : instruction.next) {
        if (++search->instructions == MOST_INSTRUCTIONS || !instruction_at(path.at, &instruction) ||
            instruction.is_atomic ||
            (instruction.loads && !instruction.is_local &&
             polling_of_load(path.at + 1, false) != POLLS_NOT))
            return true;
        if (instruction.flow == BRANCHES)
            search->paths[search->open++] = (struct path){instruction.destination, path.depth};
        if (instruction.flow == CALLS && instruction.destination && path.depth < DEEPEST_CALL)
            search->paths[search->open++] = (struct path){instruction.destination, path.depth + 1};
        if (instruction.flow == RETURNS || instruction.flow == GOES_ANYWHERE)
            break;
    }
    return false;
}

static void follow_all(void *context) {
    struct search *search = context;
    while (search->open > 0)
        if (follow(search, search->paths[--search->open]))
            return;
    search->may_wait = false;
}

static void follow_all_safely(void *search) {
    safe_read(follow_all, search);
}

static bool function_may_wait(const void *return_address) {
    const uintptr_t start = unwind_function_at(return_address);
    struct search *search = start ? calloc(1, sizeof *search) : NULL;
    if (!search)
        return true;
    search->may_wait = true;
    search->paths[search->open++] = (struct path){start, 0};
    run_on_own_stack(follow_all_safely, search);
    const bool may_wait = search->may_wait;
    free(search);
    return may_wait;
}

static void look_for_shared_lock(const struct object *object, const struct import *import,
                                 void *is_found) {
    (void)object;
    *(bool *)is_found |= strstr(import->name, "_setpshared") ||
                         strcmp(import->name, "sem_post") == 0 ||
                         strcmp(import->name, "pthread_spin_init") == 0;
}

static bool imports_shared_locks(const struct object *object, void *unused) {
    bool is_found = false;
    (void)unused;
    object_visit_imports(object, ALL_IMPORTS, look_for_shared_lock, &is_found);
    return is_found;
}

bool code_may_wait_through_memory(const void *const *return_addresses, size_t count) {
    static struct handle_map answers;
    static char waits, goes_on;
    for (size_t i = 0; i < count && i < FRAMES_SEARCHED; i++) {
        const void *address = return_addresses[i];
        const uintptr_t key = hash_mix(modules_ever_unloaded(), (uintptr_t)address) | 1;
        void *answer = handle_map_find(&answers, key);
        if (!answer) {
            answer = !is_c_library(module_path(address)) &&
                             (object_visit_at(address, imports_shared_locks, NULL) ||
                              function_may_wait(address))
                         ? &waits
                         : &goes_on;
            handle_map_insert(&answers, key, answer);
        }
        if (answer == &waits)
            return true;
    }
    return false;
}
