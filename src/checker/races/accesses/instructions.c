#include "checker/races/accesses/instructions.h"

#include "os/dlerror_state.h"
#include "os/modules.h"
#include "os/safe_read.h"
#include "report/symbols/code_modules.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#ifndef HAVE_DECODER
#define HAVE_DECODER 0
#endif

static instruction_reader *read_instruction;

/* The module lies beside the back end. */
bool instructions_start(void) {
    static bool has_tried;
    if (!HAVE_DECODER || has_tried)
        return !HAVE_DECODER || read_instruction;
    has_tried = true;
    const char *backend = module_path(&read_instruction);
    char *path = NULL;
    if (asprintf(&path, "%.*s" DECODER_FILE, (int)(base_name(backend) - backend), backend) > 0) {
        struct dlerror_state saved = dlerror_set_aside();
        void *module = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        decoder_opener *open = module ? (decoder_opener *)dlsym(module, DECODER_SYMBOL) : NULL;
        read_instruction = open ? open() : NULL;
        dlerror_restore(saved);
        free(path);
    }
    return read_instruction;
}

bool instructions_can_be_read(void) {
    return read_instruction;
}

/* A search takes many paths through the same code, and so does that of the next load. */
bool instruction_at(uint64_t address, struct instruction *instruction) {
    static struct recent {
        uint64_t address;
        uint64_t unloads; /* of objects, by then */
        struct instruction instruction;
    } recents[1 << 12];
    const uint64_t unloads = modules_ever_unloaded();
    struct recent *recent = &recents[address % COUNT_OF(recents)];
    if (address && recent->address == address && recent->unloads == unloads)
        *instruction = recent->instruction;
    else if (safe_read_may_try(address, LONGEST_INSTRUCTION) &&
             read_instruction(address, instruction))
        *recent = (struct recent){address, unloads, *instruction};
    else
        return false;
    return true;
}
