#include "report/symbols/function_names.h"

#include "report/symbols/kept_text.h"
#include "util/compiler.h"

#include <dwarf.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <demangle.h>

#define FORTRAN_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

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

const char *function_name_at(Dwfl_Module *module, Dwarf_Addr address) {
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

const char *function_name_of(Dwarf_Die *function, const char *symbol) {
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
