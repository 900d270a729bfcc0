#include "report/symbols/debug_info.h"

#include "report/symbols/kept_text.h"
#include "util/compiler.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <demangle.h>

#define FORTRAN_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

enum { LONGEST_BUILD_ID = 64, DEEPEST_SCOPE = 128 };

const char *debug_info_build_id(Elf *elf) {
    const void *bytes = NULL;
    ssize_t length = elf ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
    if (length <= 0 || length > LONGEST_BUILD_ID)
        return NULL;
    char text[2 * LONGEST_BUILD_ID + 1];
    for (ssize_t i = 0; i < length; i++)
        snprintf(text + 2 * i, sizeof "ff", "%02x", ((const unsigned char *)bytes)[i]);
    return keep_text(text, 2 * (size_t)length);
}

static const char *build_id_of(Dwfl_Module *module) {
    Dwarf_Addr bias = 0;
    return debug_info_build_id(dwfl_module_getelf(module, &bias));
}

static int open_if_built_as(const char *path, const char *build_id) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hang us */
    if (fd < 0)
        return -1;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *found = debug_info_build_id(elf);
    elf_end(elf);
    if (found && strcmp(found, build_id) == 0)
        return fd;
    close(fd);
    return -1;
}

/* The places are those where debuggers look. */
static int follow_link(const char *binary, const char *link, const char *build_id,
                       char **found_path) {
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {"/usr/lib/debug", ""}};
    const char *slash = strrchr(binary, '/');
    int folder_length = slash ? (int)(slash + 1 - binary) : 0;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%.*s%s%s", places[i][0], folder_length, binary, places[i][1],
                 link);
        int fd = strcmp(path, binary) != 0 ? open_if_built_as(path, build_id) : -1;
        if (fd >= 0) {
            *found_path = strdup(path);
            return fd;
        }
    }
    return -1;
}

int debug_info_find(Dwfl_Module *module, void **user_data, const char *name, Dwarf_Addr base,
                    const char *path, const char *link, GElf_Word checksum, char **found_path) {
    int fd = dwfl_build_id_find_debuginfo(module, user_data, name, base, path, link, checksum,
                                          found_path);
    const char *build_id = fd < 0 && path && link ? build_id_of(module) : NULL;
    return build_id ? follow_link(path, link, build_id, found_path) : fd;
}

static bool is_cxx_symbol(const char *symbol) {
    return symbol && strncmp(symbol, "_Z", strlen("_Z")) == 0;
}

/* Whether it has the form of an external Fortran procedure's, as a C function's may too. */
static bool may_be_fortran_symbol(const char *symbol) {
    size_t length = strspn(symbol, FORTRAN_CHARACTERS);
    return length > 1 && symbol[0] != '_' && symbol[length - 1] == '_' &&
           (symbol[length] == '\0' || symbol[length] == '.');
}

static const char *demangle_cxx(const char *symbol) {
    char *name = cplus_demangle_v3(symbol, DMGL_ANSI);
    const char *kept = name ? keep_text(name, strlen(name)) : NULL;
    free(name);
    return kept;
}

/* __MODULE_MOD_NAME. Fortran's names are put in lower case, so the mark is in neither. */
static const char *demangle_module_procedure(const char *symbol) {
    const char *mark = strstr(symbol, "_MOD_");
    if (strncmp(symbol, "__", strlen("__")) != 0 || !mark || mark <= symbol + strlen("__"))
        return NULL;
    const char *module = symbol + strlen("__");
    char name[256];
    snprintf(name, sizeof name, "%.*s::%s", (int)(mark - module), module, mark + strlen("_MOD_"));
    return keep_text(name, strlen(name));
}

/* From the linker's name to the programmer's: without parameters, and without the suffix of a
 * compiler's copy, such as ".part.0". The result is `symbol` or lasts as long as the process. */
static const char *demangle(const char *symbol, bool is_fortran) {
    size_t length = strcspn(symbol, ".");
    const char *stem = length > 0 && symbol[length] ? keep_text(symbol, length) : symbol;
    if (!stem)
        return symbol;
    const char *name = NULL;
    if (is_cxx_symbol(stem))
        name = demangle_cxx(stem);
    else if (strcmp(stem, "MAIN__") == 0)
        name = "main program";
    else if (is_fortran && may_be_fortran_symbol(stem))
        name = keep_text(stem, length - 1);
    else
        name = demangle_module_procedure(stem);
    return name ? name : stem;
}

/* A C function's name may end in an underscore too, so the module has to show more. */
static bool has_fortran(Dwfl_Module *module) {
    static const char *const marks[] = {"MAIN__", "_gfortran_*", "__*_MOD_*", "mpi_*_"};
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym symbol;
        const char *name = dwfl_module_getsym(module, i, &symbol, NULL);
        for (size_t mark = 0; name && mark < COUNT_OF(marks); mark++)
            if (fnmatch(marks[mark], name, 0) == 0)
                return true;
    }
    return false;
}

/* By the symbol table. NULL if that does not tell. */
static const char *function_name_at(Dwfl_Module *module, Dwarf_Addr address) {
    const char *symbol = dwfl_module_addrname(module, address);
    return symbol ? demangle(symbol, may_be_fortran_symbol(symbol) && has_fortran(module)) : NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* Only the declaration stands inside its namespace and class. */
static Dwarf_Die declaration_of(Dwarf_Die die) {
    enum { MOST_LINKS = 8 }; /* damaged information may go round in a circle */
    Dwarf_Attribute link;
    Dwarf_Die next;
    for (int i = 0; i < MOST_LINKS &&
                    (dwarf_attr(&die, DW_AT_abstract_origin, &link) ||
                     dwarf_attr(&die, DW_AT_specification, &link)) &&
                    dwarf_formref_die(&link, &next);
         i++)
        die = next;
    return die;
}

/* NULL for a scope that is no part of a name. */
static const char *scope_name(Dwarf_Die *scope) {
    const char *name = text_of(scope, DW_AT_name);
    switch (dwarf_tag(scope)) {
    case DW_TAG_namespace:
        return name ? name : "(anonymous namespace)";
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
        return name ? name : "{unnamed type}";
    case DW_TAG_module:
        return name;
    default:
        return NULL;
    }
}

static const char *qualify(Dwarf_Die *function, const char *name) {
    Dwarf_Die declaration = declaration_of(*function);
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes_die(&declaration, &scopes);
    int named = 1; /* the first is the function itself */
    while (named < count && scope_name(&scopes[named]))
        named++;
    char *text = NULL;
    size_t length = 0;
    FILE *out = named > 1 ? open_memstream(&text, &length) : NULL;
    const char *qualified = NULL;
    if (out) {
        while (--named > 0)
            fprintf(out, "%s::", scope_name(&scopes[named]));
        fputs(name, out);
        if (fclose(out) == 0 && text)
            qualified = keep_text(text, length);
    }
    free(text);
    free(scopes);
    return qualified ? qualified : name;
}

/* By the debug information. `symbol` is the linker's name for this very code, or NULL. */
static const char *function_name_of(Dwarf_Die *function, const char *symbol) {
    /* GCC records no linker's name for a function that is local to its file. */
    const char *const symbols[] = {text_of(function, DW_AT_linkage_name),
                                   text_of(function, DW_AT_MIPS_linkage_name), symbol};
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        const char *name = is_cxx_symbol(symbols[i]) ? demangle(symbols[i], false) : NULL;
        if (name && !is_cxx_symbol(name))
            return name;
    }
    const char *name = text_of(function, DW_AT_name);
    /* The body of an OpenMP region is named after its function's symbol. */
    if (name && strstr(name, "._omp_fn."))
        return NULL;
    return name ? qualify(function, name) : NULL;
}

struct location {
    Dwarf_Die *unit;    /* NULL if no debug information covers it */
    Dwarf_Addr address; /* as that counts */
};

static struct location locate(Dwfl_Module *module, Dwarf_Addr address) {
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = dwfl_module_addrdie(module, address, &bias);
    if (!unit || dwarf_haspc(unit, address - bias) <= 0) {
        /* Clang writes no address index. */
        unit = dwfl_module_nextcu(module, NULL, &bias);
        while (unit && dwarf_haspc(unit, address - bias) <= 0)
            unit = dwfl_module_nextcu(module, unit, &bias);
    }
    return (struct location){unit, address - bias};
}

static bool may_hold_functions(int tag) {
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block;
}

/* The scopes around the address, outermost first. dwarf_getscopes would pass over a function whose
 * parent has other addresses or none: a lambda, or a procedure of a Fortran module. */
static size_t find_scopes(const struct location *at, Dwarf_Die scopes[DEEPEST_SCOPE]) {
    size_t found = 0;
    size_t level = 0;
    for (bool more = dwarf_child(at->unit, &scopes[0]) == 0; more;) {
        Dwarf_Die *scope = &scopes[level];
        bool holds = dwarf_haspc(scope, at->address) > 0;
        if (holds)
            found = level + 1;
        if ((holds || may_hold_functions(dwarf_tag(scope))) && level + 1 < DEEPEST_SCOPE &&
            dwarf_child(scope, scope + 1) == 0) {
            level++;
            continue;
        }
        while (!(more = level >= found && dwarf_siblingof(&scopes[level], &scopes[level]) == 0) &&
               level > found)
            level--;
    }
    return found;
}

static void set_line(const struct location *at, const char *file, Dwarf_Word line,
                     struct frame *frame) {
    Dwarf_Attribute attribute;
    frame->file = line ? file : NULL;
    frame->line = file ? (unsigned)line : 0;
    frame->directory = frame->file && frame->file[0] != '/'
                           ? dwarf_formstring(dwarf_attr(at->unit, DW_AT_comp_dir, &attribute))
                           : NULL;
}

static void find_line(const struct location *at, struct frame *frame) {
    Dwarf_Line *line = dwarf_getsrc_die(at->unit, at->address);
    int number = 0;
    if (line && dwarf_lineno(line, &number) == 0 && number > 0)
        set_line(at, dwarf_linesrc(line, NULL, NULL), (Dwarf_Word)number, frame);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static void move_to_inlining_call(const struct location *at, Dwarf_Die *inlined,
                                  struct frame *frame) {
    Dwarf_Files *files = NULL;
    const char *file = NULL;
    if (dwarf_getsrcfiles(at->unit, &files, NULL) == 0)
        file = dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL);
    set_line(at, file, number_of(inlined, DW_AT_call_line), frame);
}

size_t debug_info_describe(Dwfl_Module *module, Dwarf_Addr address, struct frame bare,
                           struct frame *frames, size_t capacity) {
    static Dwarf_Die scopes[DEEPEST_SCOPE]; /* spares a small thread's stack */
    struct frame frame = {.module = bare.module, .offset = bare.offset};
    struct location at = module ? locate(module, address) : (struct location){0};
    if (at.unit)
        find_line(&at, &frame);
    size_t count = 0;
    for (size_t depth = at.unit ? find_scopes(&at, scopes) : 0; depth > 0; depth--) {
        Dwarf_Die *scope = &scopes[depth - 1];
        if (dwarf_tag(scope) == DW_TAG_subprogram) {
            frame.function = function_name_of(scope, dwfl_module_addrname(module, address));
            dwarf_decl_line(scope, &frame.function_line);
            break;
        }
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        if (count + 1 < capacity) {
            frames[count] = frame;
            dwarf_decl_line(scope, &frames[count].function_line);
            frames[count++].function = function_name_of(scope, NULL);
        }
        move_to_inlining_call(&at, scope, &frame);
    }
    if (module && !frame.function)
        frame.function = function_name_at(module, address);
    if (module && count == 0 && !frame.line)
        frame.build_id = build_id_of(module);
    frames[count++] = frame;
    return count;
}
