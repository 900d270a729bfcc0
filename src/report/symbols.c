#include "report/symbols.h"

#include "base/modules.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static Dwfl *session;

void symbols_refresh(void) {
    /* Not dwfl_standard_find_debuginfo, which would ask debuginfod servers from every rank. */
    static const Dwfl_Callbacks local_files = {.find_elf = dwfl_linux_proc_find_elf,
                                               .find_debuginfo = dwfl_build_id_find_debuginfo};
    if (!session)
        session = dwfl_begin(&local_files);
    if (!session)
        return;
    dwfl_report_begin(session);
    FILE *maps = fopen("/proc/self/maps", "re");
    if (maps) {
        dwfl_linux_proc_maps_report(session, maps);
        fclose(maps);
    }
    dwfl_report_end(session, NULL, NULL);
}

struct location {
    Dwfl_Module *module;
    Dwarf_Die *unit;
    Dwarf_Addr address;      /* inside the call instruction, in memory */
    Dwarf_Addr unit_address; /* the same in the debug information */
};

static struct location locate(const void *return_address) {
    struct location at = {.address = (uintptr_t)return_address - 1};
    at.module = session ? dwfl_addrmodule(session, at.address) : NULL;
    if (!at.module)
        return at;
    Dwarf_Addr bias = 0;
    at.unit = dwfl_module_addrdie(at.module, at.address, &bias);
    if (!at.unit || dwarf_haspc(at.unit, at.address - bias) <= 0) {
        /* Clang writes no address index. */
        at.unit = dwfl_module_nextcu(at.module, NULL, &bias);
        while (at.unit && dwarf_haspc(at.unit, at.address - bias) <= 0)
            at.unit = dwfl_module_nextcu(at.module, at.unit, &bias);
    }
    at.unit_address = at.address - bias;
    return at;
}

static const char *text_attribute(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static void find_module(const void *address, struct frame *frame) {
    Dl_info info;
    struct link_map *map = NULL;
    frame->offset = (uintptr_t)address - 1;
    if (dladdr1(address, &info, (void **)&map, RTLD_DL_LINKMAP) && map) {
        frame->module = base_name(info.dli_fname);
        frame->offset -= map->l_addr;
    }
}

static void find_line(const struct location *at, struct frame *frame) {
    Dwarf_Line *line = dwarf_getsrc_die(at->unit, at->unit_address);
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0 && number > 0) {
        frame->file = dwarf_linesrc(line, NULL, NULL);
        frame->line = (unsigned)number;
    }
}

static void move_to_inlining_call(const struct location *at, Dwarf_Die *inlined,
                                  struct frame *frame) {
    Dwarf_Files *files = NULL;
    frame->line = (unsigned)number_attribute(inlined, DW_AT_call_line);
    frame->file = NULL;
    if (frame->line && dwarf_getsrcfiles(at->unit, &files, NULL) == 0)
        frame->file = dwarf_filesrc(files, number_attribute(inlined, DW_AT_call_file), NULL, NULL);
}

/* The scopes around the address as the code was laid out, innermost first. */
static int find_scopes(const struct location *at, Dwarf_Die **scopes) {
    Dwarf_Die *lexical = NULL;
    int count = dwarf_getscopes(at->unit, at->unit_address, &lexical);
    if (count > 0)
        count = dwarf_getscopes_die(&lexical[0], scopes);
    free(lexical);
    return count;
}

/* Kept with the module, and as long as the process. */
static const char *build_id_of(Dwfl_Module *module) {
    void **kept = NULL;
    dwfl_module_info(module, &kept, NULL, NULL, NULL, NULL, NULL, NULL);
    const unsigned char *bytes = NULL;
    GElf_Addr address = 0;
    int length = *kept ? 0 : dwfl_module_build_id(module, &bytes, &address);
    char *text = length > 0 ? malloc(2 * (size_t)length + 1) : NULL;
    for (size_t i = 0; text && i < (size_t)length; i++)
        snprintf(text + 2 * i, sizeof "ff", "%02x", bytes[i]);
    if (text)
        *kept = text;
    return *kept;
}

static void add_whereabouts(const struct location *at, struct frame *frame) {
    if (frame->file && frame->file[0] != '/')
        frame->directory = text_attribute(at->unit, DW_AT_comp_dir);
    if (!frame->line && at->module)
        frame->build_id = build_id_of(at->module);
}

size_t symbols_describe(const void *address, struct frame *frames, size_t capacity) {
    struct location at = locate(address);
    struct frame frame = {0};
    find_module(address, &frame);
    if (at.unit)
        find_line(&at, &frame);

    size_t count = 0;
    Dwarf_Die *scopes = NULL;
    int depth = at.unit ? find_scopes(&at, &scopes) : 0;
    for (int i = 0; i < depth && !frame.function; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
            frame.function = text_attribute(&scopes[i], DW_AT_name);
            break;
        }
        if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
            if (count + 1 < capacity) {
                frames[count] = frame;
                frames[count++].function = text_attribute(&scopes[i], DW_AT_name);
            }
            move_to_inlining_call(&at, &scopes[i], &frame);
        }
    }
    free(scopes);
    if (!frame.function && at.module)
        frame.function = dwfl_module_addrname(at.module, at.address);
    frames[count++] = frame;
    for (size_t i = 0; i < count; i++)
        add_whereabouts(&at, &frames[i]);
    return count;
}

static FILE *open_source(const void *address, const char *file) {
    struct location at = locate(address);
    const char *folder = at.unit ? text_attribute(at.unit, DW_AT_comp_dir) : NULL;
    char path[PATH_MAX];
    if (file[0] != '/' && folder)
        snprintf(path, sizeof path, "%s/%s", folder, file);
    else
        snprintf(path, sizeof path, "%s", file);
    struct stat status; /* A program compiled from /dev/stdin must keep its input. */
    bool is_file = strncmp(path, "/dev/std", strlen("/dev/std")) != 0 && stat(path, &status) == 0 &&
                   S_ISREG(status.st_mode);
    return is_file ? fopen(path, "re") : NULL;
}

bool symbols_source_line(const void *address, const struct frame *frame, char *text, size_t size) {
    FILE *source = frame->file ? open_source(address, frame->file) : NULL;
    if (!source)
        return false;
    char *line = NULL;
    size_t capacity = 0;
    unsigned number = 0;
    while (number < frame->line && getline(&line, &capacity, source) >= 0)
        number++;
    bool found = line && number == frame->line;
    if (found) {
        const char *start = line + strspn(line, " \t");
        snprintf(text, size, "%.*s", (int)strcspn(start, "\r\n"), start);
    }
    free(line);
    fclose(source);
    return found;
}
