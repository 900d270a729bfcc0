#include "os/objects.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool module_holds(const struct dl_phdr_info *module, uintptr_t offset) {
    for (int i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_vaddr <= segment->p_memsz)
            return true;
    }
    return false;
}

/* The loader makes the dynamic section's addresses absolute, unless the section is read-only. */
static const void *absolute(const struct object *object, uintptr_t value) {
    return (const void *)(value && value < object->info.dlpi_addr ? value + object->info.dlpi_addr
                                                                  : value);
}

static uintptr_t dynamic_entry(const struct object *object, int64_t tag) {
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

struct object object_read(const struct dl_phdr_info *info, int place) {
    struct object object = {.info = *info, .place = place};
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            object.dynamic = (const void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    for (const ElfW(Dyn) *entry = object.dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_SYMTAB)
            object.symbols = absolute(&object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_STRTAB)
            object.names = absolute(&object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_GNU_HASH)
            object.gnu_hash = absolute(&object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_HASH)
            object.sysv_hash = absolute(&object, entry->d_un.d_ptr);
        else if (entry->d_tag == DT_VERSYM)
            object.versions = absolute(&object, entry->d_un.d_ptr);
    }
    return object;
}

typedef int object_finder(const void *address, void *result);

static int find_finder(struct dl_phdr_info *info, size_t size, void *found) {
    (void)size;
    const struct object object = object_read(info, 1);
    const elf_symbol *symbol = object_find(&object, "_dl_find_object");
    if (symbol)
        *(object_finder **)found = (object_finder *)(info->dlpi_addr + symbol->st_value);
    return symbol != NULL;
}

/* Before glibc 2.35 there is no way to ask without waiting. The function is looked up, since this
 * may run on an older one than it was built with. */
static bool may_be_relocated(const struct object *object) {
    static _Atomic(object_finder *) finder;
    static _Atomic bool has_looked;
    if (!has_looked) {
        object_finder *found = NULL;
        dl_iterate_phdr(find_finder, &found);
        finder = found;
        has_looked = true;
    }
    uint64_t result[32]; /* room for a struct dl_find_object */
    return object->place == 0 || !finder || finder(object->dynamic, result) == 0;
}

struct walk {
    object_visitor *visit;
    void *context;
    const void *address;     /* if set, only the object that holds it is visited */
    const char *file;        /* if set, only objects of this file name are */
    const void *after;       /* if set, only objects after the one that holds it are */
    uint64_t loads;          /* if set, as for objects_visit_since */
    uint64_t finished_loads; /* if set, objects that may not be relocated yet are left out */
    bool has_left_out;
    int64_t first_place;
    int place;
};

static int read_counts(struct dl_phdr_info *info, size_t size, void *counts) {
    (void)size;
    *(struct load_counts *)counts = (struct load_counts){info->dlpi_adds, info->dlpi_subs};
    return 1;
}

struct load_counts objects_count_loads(void) {
    struct load_counts counts = {0};
    dl_iterate_phdr(read_counts, &counts);
    return counts;
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count) {
    (void)info, (void)size;
    ++*(int64_t *)count;
    return 0;
}

static bool info_holds(const struct dl_phdr_info *info, const void *address) {
    return module_holds(info, (uintptr_t)address - info->dlpi_addr);
}

static int step(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    struct walk *walk = context;
    int place = walk->place++;
    if (place == 0 && walk->loads) { /* New objects are last, whatever has been unloaded. */
        dl_iterate_phdr(count_object, &walk->first_place);
        walk->first_place -= (int64_t)(info->dlpi_adds - walk->loads);
    }
    if (walk->after) {
        walk->after = info_holds(info, walk->after) ? NULL : walk->after;
        return 0;
    }
    if (place < walk->first_place || (walk->address && !info_holds(info, walk->address)) ||
        (walk->file && strcmp(base_name(info->dlpi_name), walk->file) != 0))
        return 0;
    struct object object = object_read(info, place);
    bool is_ready = !walk->finished_loads ||
                    (info->dlpi_adds <= walk->finished_loads && may_be_relocated(&object));
    walk->has_left_out |= !is_ready;
    return is_ready && walk->visit(&object, walk->context);
}

bool objects_visit(object_visitor *visit, void *context) {
    return dl_iterate_phdr(step, &(struct walk){.visit = visit, .context = context});
}

bool object_visit_at(const void *address, object_visitor *visit, void *context) {
    return address && dl_iterate_phdr(step, &(struct walk){.visit = visit, context, address});
}

bool objects_visit_after(const void *address, object_visitor *visit, void *context) {
    return dl_iterate_phdr(step, &(struct walk){.visit = visit, context, .after = address});
}

bool objects_visit_since(uint64_t loads, object_visitor *visit, void *context) {
    struct walk walk = {visit, context, .loads = loads, .finished_loads = UINT64_MAX};
#if !__GLIBC_PREREQ(2, 35)
    walk.finished_loads = objects_count_loads().loads;
    dladdr(NULL, &(Dl_info){0}); /* waits for a dlopen to end, and leaves dlerror alone */
#endif
    dl_iterate_phdr(step, &walk);
    return !walk.has_left_out;
}

bool objects_visit_relocated(object_visitor *visit, void *context) {
    return objects_visit_since(0, visit, context);
}

enum { MOST_DEPENDENCIES = 1024 };

/* The scope that was searched last, as far as it was needed. The walk's lock protects it. */
static struct {
    size_t count;
    size_t expanded;
    struct object members[MOST_DEPENDENCIES];
} scope;

static bool add_to_scope(const struct object *object, void *unused) {
    (void)unused;
    for (size_t i = 0; i < scope.count; i++)
        if (scope.members[i].place == object->place)
            return true;
    if (scope.count < MOST_DEPENDENCIES)
        scope.members[scope.count++] = *object;
    return true;
}

static bool add_by_soname(const struct object *object, void *soname) {
    uintptr_t own = dynamic_entry(object, DT_SONAME);
    return own && strcmp(object->names + own, soname) == 0 && add_to_scope(object, NULL);
}

static void add_dependencies(const struct object *object) {
    for (const ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag != DT_NEEDED)
            continue;
        const char *needed = object->names + entry->d_un.d_val;
        if (!dl_iterate_phdr(step, &(struct walk){add_to_scope, .file = base_name(needed)}))
            objects_visit(add_by_soname, (void *)needed);
    }
}

bool object_visit_scope(const struct object *object, object_visitor *visit, void *context) {
    const struct object *root = &scope.members[0];
    if (!scope.count || root->place != object->place ||
        root->info.dlpi_adds != object->info.dlpi_adds ||
        root->info.dlpi_subs != object->info.dlpi_subs) {
        scope.count = scope.expanded = 0;
        add_to_scope(object, NULL);
    }
    for (size_t i = 0; i < scope.count; i++) {
        struct object member = scope.members[i];
        member.info.dlpi_tls_data = NULL; /* The pointer may be another thread's. */
        if (visit(&member, context))
            return true;
        while (i + 1 == scope.count && scope.expanded < scope.count)
            add_dependencies(&scope.members[scope.expanded++]);
    }
    return false;
}

bool object_holds(const struct object *object, const void *address) {
    return info_holds(&object->info, address);
}

/* A program that is not relocatable has undefined symbols with a value: stubs that stand for a
 * function's address. */
static bool defines(const struct object *object, uint32_t index, const char *name) {
    enum { NOT_THE_DEFAULT_VERSION = 0x8000 };
    const elf_symbol *symbol = &object->symbols[index];
    return symbol->st_shndx != SHN_UNDEF &&
           !(object->versions && (object->versions[index] & NOT_THE_DEFAULT_VERSION)) &&
           strcmp(object->names + symbol->st_name, name) == 0;
}

struct gnu_table {
    uint32_t bucket_count;
    const uint32_t *buckets;
    uint32_t first_hashed;
    const uint32_t *hashes; /* from `first_hashed` on; the low bit marks the end of a chain */
};

static struct gnu_table read_gnu_table(const uint32_t *header) {
    enum { BUCKETS, FIRST_HASHED, FILTER_WORDS, FILTER_SHIFT, HEADER_SIZE };
    const uint32_t *buckets =
        header + HEADER_SIZE + header[FILTER_WORDS] * (sizeof(ElfW(Addr)) / sizeof *header);
    return (struct gnu_table){header[BUCKETS], buckets, header[FIRST_HASHED],
                              buckets + header[BUCKETS]};
}

uint32_t symbol_hash(const char *name) {
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (uint8_t)*letter;
    return hash;
}

static uint32_t find_by_gnu_hash(const struct object *object, const char *name, uint32_t hash) {
    struct gnu_table table = read_gnu_table(object->gnu_hash);
    for (uint32_t index = table.bucket_count ? table.buckets[hash % table.bucket_count] : 0;
         index;) {
        uint32_t other = table.hashes[index - table.first_hashed];
        if ((other | 1) == (hash | 1) && defines(object, index, name))
            return index;
        index = other & 1 ? 0 : index + 1;
    }
    return 0;
}

static uint32_t find_by_sysv_hash(const struct object *object, const char *name) {
    uint32_t bucket_count = object->sysv_hash[0];
    const ElfW(Word) *buckets = object->sysv_hash + 2;
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++) {
        hash = (hash << 4) + (uint8_t)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(object, index, name))
        index = buckets[bucket_count + index];
    return index;
}

const elf_symbol *object_find_hashed(const struct object *object, const char *name, uint32_t hash) {
    uint32_t index = 0;
    if (object->gnu_hash)
        index = find_by_gnu_hash(object, name, hash);
    else if (object->sysv_hash)
        index = find_by_sysv_hash(object, name);
    return index ? &object->symbols[index] : NULL;
}

const elf_symbol *object_find(const struct object *object, const char *name) {
    return object_find_hashed(object, name, symbol_hash(name));
}

void *object_resolve(const struct object *object, const elf_symbol *symbol) {
    if (!symbol || !may_be_relocated(object))
        return NULL;
    char *own_tls = object->info.dlpi_tls_data;
    if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
        return own_tls ? own_tls + symbol->st_value : NULL;
    uintptr_t address =
        symbol->st_value + (symbol->st_shndx == SHN_ABS ? 0 : object->info.dlpi_addr);
    if (ELF64_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC)
        return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return (void *)address;
}

size_t object_symbol_count(const struct object *object) {
    if (!object->gnu_hash)
        return object->sysv_hash ? object->sysv_hash[1] : 0;
    struct gnu_table table = read_gnu_table(object->gnu_hash);
    uint32_t last = 0;
    for (uint32_t i = 0; i < table.bucket_count; i++)
        last = table.buckets[i] > last ? table.buckets[i] : last;
    if (!last)
        return table.first_hashed;
    while (!(table.hashes[last - table.first_hashed] & 1))
        last++;
    return last + 1;
}

const char *object_function_at(const struct object *object, uintptr_t address) {
    for (size_t i = object->symbols && object->names ? object_symbol_count(object) : 0; i-- > 0;) {
        const elf_symbol *symbol = &object->symbols[i];
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF &&
            address - object->info.dlpi_addr - symbol->st_value < symbol->st_size)
            return object->names + symbol->st_name;
    }
    return NULL;
}

static void visit_relocations(const struct object *object, int64_t table_tag, int64_t size_tag,
                              size_t first, import_visitor *visit, void *context) {
    const ElfW(Rela) *relocations = absolute(object, dynamic_entry(object, table_tag));
    size_t count =
        relocations && object->symbols ? dynamic_entry(object, size_tag) / sizeof *relocations : 0;
    for (size_t i = first; i < count; i++) {
        const ElfW(Rela) *each = &relocations[i];
        const elf_symbol *symbol = &object->symbols[ELF64_R_SYM(each->r_info)];
        struct import import = {object->names + symbol->st_name, symbol, each,
                                (any_function *)(object->info.dlpi_addr + each->r_offset)};
        if (symbol->st_name)
            visit(object, &import, context);
    }
}

/* The first DT_RELACOUNT relocations name no symbol. */
void object_visit_imports(const struct object *object, enum import_kinds kinds,
                          import_visitor *visit, void *context) {
    if (kinds != OTHER_IMPORTS)
        visit_relocations(object, DT_JMPREL, DT_PLTRELSZ, 0, visit, context);
    if (kinds != PLT_IMPORTS)
        visit_relocations(object, DT_RELA, DT_RELASZ, dynamic_entry(object, DT_RELACOUNT), visit,
                          context);
}
