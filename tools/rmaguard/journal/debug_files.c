#include "journal/debug_files.h"

#include "allocate.h"
#include "os/stderr.h"
#include "report/symbols/debug_info.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uthash.h>

#define SYSTEM_FOLDER "/usr/lib/debug/.build-id"

/* From least to most. */
enum content { NO_NAMES, FUNCTION_NAMES, LINES };

/* A path that the user named. */
struct origin {
    const char *path;
    const char *build_id; /* NULL for a folder */
    bool is_readable;
    bool has_match;
    bool has_names; /* in a file that matches */
};

struct file {
    char *path;
    struct origin *origin; /* NULL for the system's */
    Dwfl *session;
    Dwfl_Module *module; /* NULL if it cannot be read */
    enum content content;
    struct file *next;
};

/* A folder may hold both a stripped binary and its debug file. */
struct build {
    const char *id;
    struct file *files;
    const struct file *best;
    bool is_chosen;
    UT_hash_handle hh;
};

struct debug_files {
    struct origin *origins;
    size_t origin_count;
    struct build *builds;
};

static struct build *build_with(struct debug_files *files, const char *id) {
    struct build *build = NULL;
    HASH_FIND_STR(files->builds, id, build);
    if (build)
        return build;
    build = allocate(1, sizeof *build);
    build->id = id;
    HASH_ADD_KEYPTR(hh, files->builds, id, (unsigned)strlen(id), build);
    return build;
}

/* Returns the file's build id. Without one, errno is 0 unless the file cannot be read. */
static const char *add_file(struct debug_files *files, const char *path, struct origin *origin) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a stray FIFO must not hang us */
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    const char *id = debug_info_build_id(elf);
    elf_end(elf);
    close(fd);
    if (id) {
        struct build *build = build_with(files, id);
        struct file *file = allocate(1, sizeof *file);
        *file = (struct file){.path = copy_of(path), .origin = origin, .next = build->files};
        build->files = file;
    }
    errno = 0;
    return id;
}

/* Links are followed, since a .build-id folder is made of them. */
static void add_origin(struct debug_files *files, struct origin *origin) {
    char *roots[] = {copy_of(origin->path), NULL};
    FTS *walk = fts_open(roots, FTS_LOGICAL, NULL);
    origin->is_readable = walk != NULL;
    if (!walk)
        say("cannot read --debug %s: %s", origin->path, strerror(errno));
    for (FTSENT *entry = NULL; walk && (entry = fts_read(walk));) {
        bool is_named = entry->fts_level == FTS_ROOTLEVEL;
        int kind = entry->fts_info;
        if (kind == FTS_D || kind == FTS_DP || kind == FTS_DC)
            continue;
        errno = kind == FTS_SLNONE ? ENOENT : entry->fts_errno;
        const char *id = kind == FTS_F ? add_file(files, entry->fts_path, origin) : NULL;
        if (!id && errno && (is_named || errno != ENOENT))
            say("cannot read --debug %s: %s", entry->fts_path, strerror(errno));
        else if (!id && is_named)
            say("cannot use --debug %s: it is not an ELF file with a build id", entry->fts_path);
        if (is_named) {
            origin->build_id = id;
            origin->is_readable = id != NULL;
        }
    }
    if (walk)
        fts_close(walk);
    free(roots[0]);
}

struct debug_files *debug_files_open(const char *const *paths) {
    elf_version(EV_CURRENT);
    struct debug_files *files = allocate(1, sizeof *files);
    while (paths[files->origin_count])
        files->origin_count++;
    files->origins = allocate(files->origin_count, sizeof *files->origins);
    for (size_t i = 0; i < files->origin_count; i++) {
        files->origins[i].path = paths[i];
        add_origin(files, &files->origins[i]);
    }
    return files;
}

void debug_files_add(struct debug_files *files, const char *path) {
    add_file(files, path, NULL);
}

/* The id comes from a journal, and becomes part of a path. */
static void add_system_file(struct debug_files *files, const char *id) {
    if (strlen(id) <= 2 || id[strspn(id, "0123456789abcdef")])
        return;
    char *path = formatted(SYSTEM_FOLDER "/%.2s/%s.debug", id, id + 2);
    add_file(files, path, NULL);
    free(path);
}

static bool has_symbol_table(Elf *elf) {
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
            return true;
    return false;
}

static void open_file(struct file *file) {
    static const Dwfl_Callbacks local_files = {.find_debuginfo = debug_info_find};
    file->session = checked(dwfl_begin(&local_files));
    file->module = dwfl_report_elf(file->session, file->path, file->path, -1, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    Dwarf_Addr bias = 0;
    if (file->module && dwfl_module_getdwarf(file->module, &bias))
        file->content = LINES;
    else if (file->module && has_symbol_table(dwfl_module_getelf(file->module, &bias)))
        file->content = FUNCTION_NAMES;
}

static void choose_file(struct build *build) {
    enum content most = NO_NAMES;
    for (struct file *file = build->files; file; file = file->next) {
        open_file(file);
        if (file->origin) {
            file->origin->has_match = true;
            file->origin->has_names |= file->content != NO_NAMES;
        }
        if (file->content > most) {
            most = file->content;
            build->best = file;
        }
    }
    build->is_chosen = true;
}

size_t debug_files_describe(struct debug_files *files, const struct frame *bare,
                            struct frame *frames, size_t capacity) {
    struct build *build = build_with(files, bare->build_id);
    if (!build->is_chosen) {
        add_system_file(files, build->id);
        choose_file(build);
    }
    if (!build->best)
        return 0;
    Dwarf_Addr bias = 0;
    dwfl_module_getelf(build->best->module, &bias);
    return debug_info_describe(build->best->module, bare->offset + bias, *bare, frames, capacity);
}

static void say_if_useless(const struct origin *origin) {
    if (!origin->is_readable || origin->has_names)
        return;
    if (origin->has_match)
        say("--debug %s is of the right build, but has no debug information", origin->path);
    else if (origin->build_id)
        say("--debug %s matches nothing: no frame that lacks a line has its build id, %s",
            origin->path, origin->build_id);
    else
        say("--debug %s matches nothing: no file in it has the build id of a frame that lacks a "
            "line",
            origin->path);
}

static void free_build(struct build *build) {
    for (struct file *file = build->files, *next = NULL; file; file = next) {
        next = file->next;
        dwfl_end(file->session);
        free(file->path);
        free(file);
    }
    free(build);
}

void debug_files_close(struct debug_files *files) {
    for (size_t i = 0; i < files->origin_count; i++)
        say_if_useless(&files->origins[i]);
    struct build *next = files->builds;
    HASH_CLEAR(hh, files->builds);
    for (struct build *build = next; build; build = next) {
        next = build->hh.next;
        free_build(build);
    }
    free(files->origins);
    free(files);
}
