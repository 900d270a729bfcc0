/* Our reading of the loaded objects, compared with the dynamic loader's answers. */
#include "common/unknown_calls.h"
#include "os/dlerror_state.h"
#include "os/modules.h"
#include "os/object_writes.h"
#include "unit.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/lib-names.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool copy(const struct object *object, void *to) {
    *(struct object *)to = *object;
    return true;
}

/* Only for one that stays loaded. */
static struct object object_at(const void *address) {
    struct object object;
    assert_true(object_visit_at(address, copy, &object));
    return object;
}

/* The C library has old versions, indirect functions and TLS, and its own imports. */
TEST(every_name_in_the_c_library_resolves_as_dlsym_says) {
    void *handle = dlopen(LIBC_SO, RTLD_LAZY);
    const void *inside = dlsym(handle, "gnu_get_libc_version");
    struct object libc = object_at(inside);
    struct object by_sysv_hash = libc;
    by_sysv_hash.gnu_hash = NULL;
    size_t count = object_symbol_count(&libc);
    assert_true(count > 2000);
    for (size_t i = 1; i < count; i++) {
        const char *name = libc.names + libc.symbols[i].st_name;
        if (ELF64_ST_TYPE(libc.symbols[i].st_info) == STT_TLS)
            assert_ptr_equal(process_symbol(name), dlsym(handle, name));
        else
            assert_ptr_equal(module_symbol(inside, name), dlsym(handle, name));
        if (libc.sysv_hash)
            assert_ptr_equal(object_find(&by_sysv_hash, name), object_find(&libc, name));
    }
    assert_true(module_exports(inside, "qsort"));
    assert_false(module_exports(inside, "_r_debug"));
    assert_null(process_symbol("no_such_function"));
}

TEST(addresses_are_located_as_dladdr_says) {
    const char *middle = dlsym(RTLD_DEFAULT, "gnu_get_libc_version");
    struct object libc = object_at(middle);
    uint64_t seed = 1;
    int named = 0;
    for (int i = 0; i < 2000; i++) {
        const char *address = middle + random_below(&seed, 1 << 20);
        Dl_info expected = {0};
        const elf_symbol *symbol = NULL;
        assert_true(dladdr1(address, &expected, (void **)&symbol, RTLD_DL_SYMENT));
        const char *found = object_function_at(&libc, (uintptr_t)address);
        assert_string_equal(module_path(address), expected.dli_fname);
        assert_int_equal(!!found, symbol && ELF64_ST_TYPE(symbol->st_info) == STT_FUNC);
        named += found && !strcmp(found, expected.dli_sname);
    }
    assert_true(named > 100);
    assert_null(object_function_at(&libc, (uintptr_t)&seed));
}

TEST(a_load_is_counted_without_a_walk) {
    uint64_t before = modules_ever_loaded();
    assert_non_null(load_relaxed(load_counter));
    void *handle = dlopen(LIBUTIL_SO, RTLD_LAZY);
    assert_non_null(handle);
    assert_true(modules_ever_loaded() > before);
    assert_int_equal(modules_ever_loaded(), count_loads());
    dlclose(handle);
}

static bool list_file(const struct object *object, void *list) {
    snprintf(strchr(list, '\0'), NAME_MAX, "%s", base_name(object->info.dlpi_name));
    return strlen(list) > NAME_MAX;
}

TEST(only_the_new_object_is_visited_though_another_was_unloaded) {
    void *old = dlopen(LIBUTIL_SO, RTLD_LAZY);
    uint64_t loads = modules_ever_loaded();
    char files[2 * NAME_MAX] = "";
    assert_true(old && objects_visit_since(loads, list_file, files));
    assert_string_equal(files, "");
    void *new = dlopen(LIBANL_SO, RTLD_LAZY);
    dlclose(old);
    assert_true(new &&objects_visit_since(loads, list_file, files));
    assert_string_equal(files, LIBANL_SO);
    dlclose(new);
}

static void use_the_loader(void) {
    errno = EDOM;
    struct dlerror_state saved = dlerror_set_aside();
    assert_null(dlerror());
    assert_non_null(dlopen(LIBC_SO, RTLD_LAZY));
    assert_null(dlopen("/no/library/of/ours", RTLD_LAZY));
    dlerror_restore(saved);
    assert_int_equal(errno, EDOM);
}

TEST(dlerror_is_kept_in_each_of_its_states) {
    assert_null(dlopen("/no/library/of/the/program", RTLD_LAZY));
    use_the_loader();
    const char *message = dlerror();
    use_the_loader();
    assert_non_null(message && strstr(message, "/of/the/program"));
    assert_null(dlerror());
    use_the_loader();
    assert_null(dlerror());
}

static bool can_write(void *address) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    assert_int_equal(write(ends[1], address, 1), 1);
    bool can = read(ends[0], address, 1) == 1;
    close(ends[0]);
    close(ends[1]);
    return can;
}

TEST(a_page_keeps_the_protection_that_it_had) {
    static any_function const sealed[] = {abort};
    any_function *volatile entry = (any_function *)sealed;
    struct object program = object_at(sealed);
    uintptr_t size = (uintptr_t)sysconf(_SC_PAGESIZE);
    void *page = (void *)((uintptr_t)sealed & -size);
    assert_false(can_write((void *)entry));
    assert_true(object_write_entry(&program, entry, NULL));
    assert_true(!*entry && !can_write((void *)entry));
    assert_int_equal(mprotect(page, size, PROT_READ | PROT_WRITE), 0);
    assert_true(object_write_entry(&program, entry, abort));
    assert_true(*entry == abort && can_write((void *)entry));
}

TEST(window_calls_outside_the_table_are_told_by_name) {
    static const char *const unknown[] = {"MPIX_Put_notify", "PMPIX_Win_get_notify",
                                          "MPI_Rget_notify", "mpix_get_notify_"};
    static const char *const others[] = {"MPI_Put",
                                         "PMPI_Win_sync",
                                         "MPI_Get_count",
                                         "mpi_put_",
                                         "MPI_WIN_DUP_FN",
                                         "MPIX_Comm_shrink",
                                         "MPIX_Win_create_errhandler_x",
                                         "puts"};
    for (size_t i = 0; i < COUNT_OF(unknown); i++)
        assert_true(is_unknown_window_call(unknown[i]));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(is_unknown_window_call(others[i]));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_name_in_the_c_library_resolves_as_dlsym_says),
        cmocka_unit_test(addresses_are_located_as_dladdr_says),
        cmocka_unit_test(a_load_is_counted_without_a_walk),
        cmocka_unit_test(only_the_new_object_is_visited_though_another_was_unloaded),
        cmocka_unit_test(dlerror_is_kept_in_each_of_its_states),
        cmocka_unit_test(a_page_keeps_the_protection_that_it_had),
        cmocka_unit_test(window_calls_outside_the_table_are_told_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
