/* Reads files, lines and functions from a module, for the library and the command alike. Not
 * thread-safe, as libdw is not. */
#pragma once

#include "report/finding.h"

#include <elfutils/libdwfl.h>

/* For a session's `find_debuginfo`. Looks by build id and by .gnu_debuglink, in local files only:
 * libdw's standard one would ask debuginfod servers from every rank. */
int debug_info_find(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word checksum, char **found_path);

/* The build id in hex, kept as long as the process. NULL if the file has none. */
const char *debug_info_build_id(Elf *elf);

/* Describes the instruction at `address`: one frame, then one for each function that it is inlined
 * into. Each has the module and offset of `bare`. Returns how many, at least one. Their strings
 * last as long as `module`, which may be NULL. */
size_t debug_info_describe(Dwfl_Module *module, Dwarf_Addr address, struct frame bare,
                           struct frame *frames, size_t capacity);
