/* What a function is called, with its namespace, class or module. Not thread-safe. */
#pragma once

#include <elfutils/libdwfl.h>

/* By the symbol table. NULL if that does not tell. */
const char *function_name_at(Dwfl_Module *module, Dwarf_Addr address);

/* By the debug information. `symbol` is the linker's name for this very code, or NULL. */
const char *function_name_of(Dwarf_Die *function, const char *symbol);
