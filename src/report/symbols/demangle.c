#include "report/symbols/demangle.h"

#include "report/symbols/kept_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#include <demangle.h>

#define FORTRAN_MESSAGES "abcdefghijklmnopqrstuvwxyz0123456789_"

bool is_cxx_symbol(const char *symbol) {
    return symbol && strncmp(symbol, "_Z", strlen("_Z")) == 0;
}

bool may_be_fortran_symbol(const char *symbol) {
    size_t length = strspn(symbol, FORTRAN_MESSAGES);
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

const char *demangle(const char *symbol, bool is_fortran) {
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
