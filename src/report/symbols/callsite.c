#include "report/symbols/callsite.h"

#include "os/read_memory.h"
#include "os/unwinder.h"
#include "report/symbols/known_frames.h"
#include "report/symbols/python_places.h"

/* A frame that shrinks must not send us reading past the top of the stack. */
enum { LARGEST_SKIPPED_FRAME = 2048, DEEPEST_BINDING_FRAMES = 24 };

_Atomic(const void *) program_sites[1 << SITE_CACHE_BITS];
_Atomic(const void *) program_places[1 << SITE_CACHE_BITS];
_Atomic(const void *) registered_sites[1 << SITE_CACHE_BITS];

static bool is_size_of_binding_frame(uint32_t size) {
    return size != FRAME_OF_PROGRAM && size != FRAME_OF_MPI4PY && size != FRAME_WITH_CALLERS;
}

struct intercepted_call {
    enum call call;
    uintptr_t address;
    const struct code_module *module;
};

/* Another tool is a library of its own, or else that one function of the program's. */
static bool is_in_tool_or_cxx_binding(const struct object *object, void *context) {
    const struct intercepted_call *caller = context;
    const elf_symbol *symbol = object_find(object, call_name(caller->call));
    if (symbol && (object->place > 0 ||
                   caller->address - object->info.dlpi_addr - symbol->st_value < symbol->st_size))
        return true;
    return caller->module->cxx_first <= caller->address &&
           caller->address < caller->module->cxx_end &&
           is_cxx_binding(object_function_at(object, caller->address));
}

static bool is_binding_frame(enum call call, const void *address) {
    const struct known_frame *known = known_frame_find(address);
    if (known)
        return is_size_of_binding_frame(load_relaxed(known->size));
    const struct code_module *module = code_module_of(address);
    struct intercepted_call caller = {call, (uintptr_t)address, module};
    return module &&
           (module->is_binding || object_visit_at(address, is_in_tool_or_cxx_binding, &caller));
}

static __attribute__((no_sanitize("address", "thread"))) const void *word_at(const char *stack) {
    return *(const void *const *)(const void *)stack;
}

static void remember_binding_frame(const struct unwound *frame, const struct unwound *caller) {
    size_t size = (size_t)(caller->stack - frame->stack);
    for (size_t at = size; at >= sizeof(void *) && size <= LARGEST_SKIPPED_FRAME;) {
        at -= sizeof(void *);
        if (word_at(frame->stack + at) == caller->address) {
            known_frame_add(frame->address, (uint32_t)size, (uint32_t)at);
            return;
        }
    }
    known_frame_add(frame->address, FRAME_SIZE_VARIES, 0);
}

static void remember_outermost(const void *address) {
    if (known_frame_find(address))
        return;
    const struct code_module *module = code_module_of(address);
    bool is_mpi4py = module && module->is_mpi4py && python_places_follow(address);
    known_frame_add(address, is_mpi4py ? FRAME_OF_MPI4PY : FRAME_WITH_CALLERS, 0);
}

struct search {
    enum call call;
    int depth;
    struct unwound last;
    const void *outermost;
};

static bool find_outermost(const struct unwound *frame, void *context) {
    struct search *search = context;
    if (search->depth++ > 0) {
        remember_binding_frame(&search->last, frame);
        if (!is_binding_frame(search->call, frame->address))
            search->outermost = frame->address;
    }
    search->last = *frame;
    return search->outermost || search->depth == DEEPEST_BINDING_FRAMES;
}

/* Returns the first return address that is in no binding frame, or `address` if there is none. */
static COLD const void *learn(enum call call, const void *address) {
    struct search search = {.call = call};
    if (is_binding_frame(call, address))
        unwind_here(address, find_outermost, &search);
    else
        search.outermost = address;
    if (!search.outermost)
        return address;
    remember_outermost(search.outermost);
    return search.outermost;
}

static NOINLINE const void *python_place_or(const void *site) {
    const void *place = python_place_of_call();
    return place ? place : site;
}

/* From now on the place takes the fast path. A plug-in's address may become another's. */
static COLD const void *stop_keeping_stacks(struct known_frame *known) {
    const void *address = load_relaxed(known->address);
    store_relaxed(known->size, FRAME_OF_PROGRAM);
    if (load_relaxed(known->valid_until) == UINT64_MAX)
        store_relaxed(program_sites[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)], address);
    return load_relaxed(known->site);
}

/* `known` is the first frame that is no binding's. Making a window and active synchronisation are
 * slow anyway, and what is wrong with them may be found only after the call. */
INLINE const void *site_at(struct known_frame *known, uint32_t size, enum call call,
                           const void *address, const char *stack, const void *frame) {
    const void *site = load_relaxed(known->site);
    if (size == FRAME_OF_MPI4PY)
        return python_place_or(site);
    if (size != FRAME_WITH_CALLERS || !frame)
        return site;
    return keeps_stack(&known->return_at) || call_category_of(call) == CATEGORY_CREATION ||
                   call_category_of(call) == CATEGORY_ACTIVE
               ? stack_capture(site, address, stack, frame)
               : stop_keeping_stacks(known);
}

static NOINLINE const void *skip_any_binding_frames(enum call call, const void *address,
                                                    const char *stack, const void *frame) {
    const char *top = stack;
    const void *outer = address;
    for (bool has_learnt = false;;) {
        struct known_frame *known = known_frame_find(outer);
        uint32_t size = known ? load_relaxed(known->size) : FRAME_SIZE_VARIES;
        if (!is_size_of_binding_frame(size))
            return site_at(known, size, call, address, stack, frame);
        if (has_learnt)
            return outer;
        has_learnt = size == FRAME_SIZE_VARIES;
        outer = has_learnt ? learn(call, address) : word_at(top + load_relaxed(known->return_at));
        top += has_learnt ? 0 : size;
    }
}

/* The hot path of Fortran repeats the loop above for cached frames, with no call in it and so with
 * no register to save. A shared loop takes four more instructions. */
const void *callsite_skip_binding_frames(enum call call, const void *address, const char *stack,
                                         const void *frame) {
    const char *top = stack;
    for (const void *outer = address;;) {
        struct known_frame *known = known_frame_cached(outer);
        if (UNLIKELY(!known))
            break;
        uint32_t size = load_relaxed(known->size);
        if (size == FRAME_OF_PROGRAM)
            return load_relaxed(known->site);
        if (size == FRAME_SIZE_VARIES)
            break;
        if (size >= FRAME_OF_MPI4PY)
            return site_at(known, size, call, address, stack, frame);
        outer = word_at(top + load_relaxed(known->return_at));
        top += size;
    }
    return skip_any_binding_frames(call, address, stack, frame);
}

const void *callsite_find_place(enum call call, const void *address, const char *stack) {
    const void *place = callsite_skip_binding_frames(call, address, stack, NULL);
    if (place != address)
        return place;
    _Atomic(const void *) *cached =
        &program_places[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)];
    const struct known_frame *known = load_relaxed(*cached) ? NULL : known_frame_peek(address);
    if (known && load_relaxed(known->valid_until) == UINT64_MAX && callsite_of_past_call(address))
        store_relaxed(*cached, address);
    return place;
}

void callsite_register_slowly(enum call call, const void *address) {
    _Atomic(const void *) *cached =
        &registered_sites[hash_low_half((uintptr_t)address, SITE_CACHE_BITS)];
    bool is_new = address && !known_frame_find(address);
    if (is_new)
        learn(call, address);
    if (is_new && !known_frame_find(address))
        known_frame_add(address, FRAME_SIZE_VARIES, 0);
    if (is_new || !load_relaxed(*cached))
        store_relaxed(*cached, address);
}

const void *callsite_skip_known_binding_frames(const void *address, const char *stack,
                                               const void *python_place) {
    for (int depth = 0; depth < DEEPEST_BINDING_FRAMES; depth++) {
        const struct known_frame *known = known_frame_find(address);
        uint32_t size = known ? load_relaxed(known->size) : FRAME_SIZE_VARIES;
        if (size == FRAME_OF_MPI4PY && python_place)
            return python_place;
        if (!is_size_of_binding_frame(size) || size == FRAME_SIZE_VARIES ||
            !read_memory(&address, (uintptr_t)stack + load_relaxed(known->return_at),
                         sizeof address))
            break;
        stack += size;
    }
    return address;
}

const void *callsite_of_past_call(const void *address) {
    const struct known_frame *known = known_frame_find(address);
    const uint32_t size = known ? load_relaxed(known->size) : FRAME_SIZE_VARIES;
    return size == FRAME_OF_PROGRAM || size == FRAME_WITH_CALLERS ? load_relaxed(known->site)
                                                                  : NULL;
}

bool callsite_is_in_mpi4py(const void *address) {
    const struct known_frame *known = known_frame_find(address);
    return known && load_relaxed(known->size) == FRAME_OF_MPI4PY;
}

bool callsite_is_python_call(struct callsite site) {
    return python_place_at(site.address) && site.address == site_place(python_place_of_call());
}

bool callsite_is_in_fortran(struct callsite site) {
    const struct code_module *module = code_module_of(site_place(site.address));
    return module && module->calls_from_fortran;
}

NOINLINE const void *callsite_with_callers(const void *site) {
    if (!site || stack_at(site))
        return site;
    if (python_place_at(site)) {
        python_place_keep_stacks(site);
        return site;
    }
    return stack_capture(site, __builtin_return_address(0), __builtin_dwarf_cfa(),
                         __builtin_frame_address(0));
}

struct place_list {
    const void *places[MAX_STACK];
    size_t count;
    const void *awaited; /* the frames up to this one are left out */
};

static bool add_caller(const struct unwound *frame, void *context) {
    struct place_list *list = context;
    if (!list->awaited)
        list->places[list->count++] = frame->address;
    if (frame->address == list->awaited)
        list->awaited = NULL;
    return list->count == MAX_STACK;
}

/* On both processors a frame pointer leads to the caller's, and then to the return address. */
const void *callsite_with_callers_in(const void *site, const char *stack, const void *frame) {
    const void *saved[2];
    struct place_list list = {{site}, 1, site_code(site)};
    if (!site || stack_at(site) || !read_memory(saved, (uintptr_t)frame, sizeof saved))
        return site;
    unwind_at(saved[1], stack, saved[0], add_caller, &list);
    return list.awaited ? site : stack_of(list.places, list.count);
}

/* An access inside memcpy, or anywhere below an MPI call, is its caller's. */
static bool add_to_access(const struct unwound *frame, void *context) {
    struct place_list *list = context;
    const void *last = list->count > 0 ? list->places[list->count - 1] : NULL;
    if (last &&
        ((list->count == 1 && is_c_library(module_path(last))) || is_binding_frame(CALL_Put, last)))
        list->count = 0;
    list->places[list->count++] = frame->address;
    return list->count == MAX_STACK;
}

const void *callsite_of_signal(void *context) {
    struct place_list list = {0};
    unwind_signal(context, add_to_access, &list);
    return list.count > 0 ? stack_of(list.places, list.count) : NULL;
}
