/* Attaching memory to a dynamic window, and MPI's allocator. */
#include "checker/arguments/attachments.h"
#include "checker/arguments/creation.h"
#include "checker/arguments/directory.h"
#include "checker/arguments/dynamic.h"
#include "checker/lifetime/lifetime.h"
#include "checker/lifetime/release_hooks.h"
#include "mpi/info_keys.h"
#include "wrappers/window_calls.h"
#include "wrappers/wrappers.h"

static int attach(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (!window)
        return pass_unknown(call);
    struct callsite site = site_of(call);
    note_call(call, NO_TARGET)->address = site.address;
    if (!check_flavor(window, site, true))
        return window->implementation->attach(call);
    uintptr_t base = ARGUMENT_OF(call, uintptr_t, base);
    MPI_Aint size = ARGUMENT_OF(call, MPI_Aint, size);
    check_size(site, size);
    check_window_memory(window, site, base, size);
    check_attach(window, site, base, size);
    int error = window->implementation->attach(call);
    if (error == MPI_SUCCESS &&
        !memory_given(window, site, (void *)base, size,
                      directory_add(window->directory, base, base + (uint64_t)size)))
        dynamic_give_up(window);
    return error;
}

int wrap_Win_attach(MPI_Win win, void *base, MPI_Aint size) {
    return HANDLE(attach, Win_attach, win, base, size);
}

static int detach(struct call_context *call) {
    struct window *window = window_of_call(call);
    if (!window)
        return pass_unknown(call);
    struct callsite site = site_of(call);
    note_call(call, NO_TARGET)->address = site.address;
    if (!check_flavor(window, site, true))
        return window->implementation->attach(call);
    uintptr_t base = ARGUMENT_OF(call, uintptr_t, base);
    check_stack_frames(window, site);
    check_detach(window, site, base);
    int error = window->implementation->attach(call);
    if (error != MPI_SUCCESS)
        return error;
    frame_guards_remove(&window->frame_guards, base);
    struct region region;
    if (regions_remove(window->key, base, &region))
        directory_remove(window->directory, region.entry);
    return MPI_SUCCESS;
}

int wrap_Win_detach(MPI_Win win, const void *base) {
    return HANDLE(detach, Win_detach, win, base);
}

int wrap_Alloc_mem(MPI_Aint size, MPI_Info info, void *block) {
    if (info != MPI_INFO_NULL)
        check_alignment_key(CALLSITE(CALL_Alloc_mem),
                            hint_of(info, "mpi_minimum_memory_alignment").text);
    int error = next_layer.Alloc_mem(size, info, block);
    if (error == MPI_SUCCESS && size > 0)
        memory_allocated(*(void **)block, (size_t)size);
    return error;
}

int wrap_Free_mem(void *block) {
    return memory_may_be_freed(block) ? next_layer.Free_mem(block) : MPI_SUCCESS;
}
