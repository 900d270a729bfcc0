#include "report/callsite.h"

#include "base/arithmetic.h"
#include "base/modules.h"
#include "report/python_places.h"

#include <pthread.h>
#include <stdbool.h>
#include <string.h>

#define UNW_LOCAL_ONLY
#include <libunwind.h>

enum {
    MAX_FRAMES = 96,
    /* A frame that shrinks must not send us reading past the top of the stack. */
    LARGEST_SKIPPED_FRAME = 2048,
};

struct known_frame known_frames[(1 << KNOWN_FRAME_BITS) + KNOWN_FRAME_PROBES];

static struct known_frame *probe(const void *address, const void *content) {
    struct known_frame *first = &known_frames[hash_slot((uintptr_t)address, KNOWN_FRAME_BITS)];
    for (struct known_frame *known = first; known < first + KNOWN_FRAME_PROBES; known++)
        if (atomic_load_explicit(&known->address, memory_order_acquire) == content)
            return known;
    return NULL;
}

static struct known_frame *recall(const void *address) {
    return address ? probe(address, address) : NULL;
}

static void remember(const void *address, uint32_t size, uint32_t return_at) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&mutex);
    struct known_frame *known = recall(address);
    if (known && PEEK(known->size) != size) {
        POKE(known->size, FRAME_SIZE_VARIES);
    } else if (!known && (known = probe(address, NULL))) {
        POKE(known->size, size);
        POKE(known->return_at, return_at);
        atomic_store_explicit(&known->address, address, memory_order_release);
    }
    pthread_mutex_unlock(&mutex);
}

static bool is_plumbing_size(uint32_t size) {
    return size != FRAME_OF_PROGRAM && size != FRAME_OF_MPI4PY;
}

/* By what a module defines, not by its name: a user's libmpi_helpers.so is the program. */
static bool is_plumbing(enum call call, const void *address) {
    static const char *const marks[] = {"rmaguard_open_backend", "mpi_put_", "mpi_put_f08_",
                                        "mpi_put_f08ts_", "_ZN3MPI4InitEv"};
    static const char *const cxx_prefixes[] = {"_ZN3MPI", "_ZNK3MPI"};
    struct known_frame *known = recall(address);
    if (known)
        return is_plumbing_size(PEEK(known->size));
    struct code_location info;
    if (!module_locate(address, &info))
        return false;
    for (size_t i = 0; info.symbol && i < COUNT_OF(cxx_prefixes); i++)
        if (strncmp(info.symbol, cxx_prefixes[i], strlen(cxx_prefixes[i])) == 0)
            return true;
    if (info.symbol && strcmp(info.symbol, call_name(call)) == 0)
        return true;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (module_exports(address, marks[i]))
            return true;
    return module_exports(address, call_name(call));
}

struct unwound {
    const void *address;
    const char *stack;
};

/* The frames from the one that `from` returns into, outwards. */
static size_t unwind_context(unw_context_t *context, const void *from, struct unwound *frames,
                             size_t capacity) {
    unw_cursor_t cursor;
    bool has_frame = unw_init_local(&cursor, context) == 0;
    size_t count = 0;
    for (int steps = 0; has_frame && steps < MAX_FRAMES &&
                        count<capacity; steps++, has_frame = unw_step(&cursor)> 0) {
        unw_word_t address = 0;
        unw_word_t stack = 0;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        unw_get_reg(&cursor, UNW_REG_SP, &stack);
        if (count > 0 || address == (uintptr_t)from)
            frames[count++] = (struct unwound){(const void *)address, (const char *)stack};
    }
    return count;
}

static size_t unwind(const void *from, struct unwound *frames, size_t capacity) {
    unw_context_t context;
    return unw_getcontext(&context) == 0 ? unwind_context(&context, from, frames, capacity) : 0;
}

static __attribute__((no_sanitize("address", "thread"))) const void *word_at(const char *stack) {
    return *(const void *const *)(const void *)stack;
}

static void remember_plumbing(const struct unwound *frame, const struct unwound *caller) {
    size_t size = (size_t)(caller->stack - frame->stack);
    for (size_t at = size; at >= sizeof(void *) && size <= LARGEST_SKIPPED_FRAME;) {
        at -= sizeof(void *);
        if (word_at(frame->stack + at) == caller->address) {
            remember(frame->address, (uint32_t)size, (uint32_t)at);
            return;
        }
    }
    remember(frame->address, FRAME_SIZE_VARIES, 0);
}

/* Returns `address`. */
static const void *remember_outermost(const void *address) {
    if (recall(address) || !probe(address, NULL))
        return address;
    bool is_mpi4py = module_exports(address, "PyInit_MPI") && python_places_follow(address);
    remember(address, is_mpi4py ? FRAME_OF_MPI4PY : FRAME_OF_PROGRAM, 0);
    return address;
}

static COLD const void *learn(enum call call, const void *address) {
    if (!is_plumbing(call, address))
        return remember_outermost(address);
    struct unwound frames[MAX_FRAMES / 4];
    size_t count = unwind(address, frames, COUNT_OF(frames));
    for (size_t i = 1; i < count; i++) {
        remember_plumbing(&frames[i - 1], &frames[i]);
        if (!is_plumbing(call, frames[i].address))
            return remember_outermost(frames[i].address);
    }
    return address;
}

static const void *python_place_or(const void *address) {
    const void *place = python_place_of_call();
    return place ? place : address;
}

const void *callsite_skip_plumbing(enum call call, const void *address, const char *stack) {
    const void *outer = address;
    for (struct known_frame *known = recall(outer); known; known = recall(outer)) {
        uint32_t size = PEEK(known->size);
        if (size == FRAME_OF_PROGRAM)
            return outer;
        if (size == FRAME_OF_MPI4PY)
            return python_place_or(outer);
        if (size == FRAME_SIZE_VARIES)
            break;
        outer = word_at(stack + PEEK(known->return_at));
        stack += size;
    }
    outer = learn(call, address);
    struct known_frame *known = recall(outer);
    return known && PEEK(known->size) == FRAME_OF_MPI4PY ? python_place_or(outer) : outer;
}

/* Once the table is crowded, learning anew at every call would cost more than the site is worth. */
void callsite_get_to_know(enum call call, const void *address) {
    if (!address || recall(address) || !probe(address, NULL))
        return;
    learn(call, address);
    if (!recall(address))
        remember(address, FRAME_SIZE_VARIES, 0);
}

const void *callsite_skip_known_plumbing(const void *address, const char *stack,
                                         const void *python_place) {
    for (struct known_frame *known = recall(address); known; known = recall(address)) {
        uint32_t size = PEEK(known->size);
        if (size == FRAME_OF_MPI4PY && python_place)
            return python_place;
        if (!is_plumbing_size(size) || size == FRAME_SIZE_VARIES)
            break;
        address = word_at(stack + PEEK(known->return_at));
        stack += size;
    }
    return address;
}

bool callsite_is_python_call(struct callsite site) {
    return python_place_at(site.address) && site.address == python_place_of_call();
}

size_t callsite_stack(struct callsite site, const void **addresses, size_t capacity) {
    struct unwound frames[MAX_FRAMES];
    size_t count = unwind(site.address, frames, smaller(capacity, MAX_FRAMES));
    addresses[0] = site.address;
    for (size_t i = 1; i < count; i++)
        addresses[i] = frames[i].address;
    return count ? count : 1;
}

/* False on a processor that we do not know. */
static bool make_context(unw_context_t *context, const void *address, const void *stack,
                         const void *frame) {
    memset(context, 0, sizeof *context);
#if defined(__x86_64__)
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)address;
    context->uc_mcontext.gregs[REG_RSP] = (greg_t)stack;
    context->uc_mcontext.gregs[REG_RBP] = (greg_t)frame;
    return true;
#elif defined(__aarch64__)
    context->uc_mcontext.pc = (uintptr_t)address;
    context->uc_mcontext.sp = (uintptr_t)stack;
    context->uc_mcontext.regs[29] = (uintptr_t)frame;
    return true;
#else
    (void)address, (void)stack, (void)frame;
    return false;
#endif
}

const void *callsite_below_libc(const void *address, const void *stack, size_t size) {
    unw_context_t context;
    unw_cursor_t cursor;
    if (!make_context(&context, address, stack, stack) || unw_init_local(&cursor, &context) != 0)
        return NULL;
    for (unw_word_t at = (uintptr_t)stack, next = 0; is_c_library(module_path(address));
         address = (const void *)next)
        if (at - (uintptr_t)stack >= size || unw_step(&cursor) <= 0 ||
            unw_get_reg(&cursor, UNW_REG_IP, &next) != 0 ||
            unw_get_reg(&cursor, UNW_REG_SP, &at) != 0)
            return NULL;
    return address;
}

/* On both processors a frame pointer leads to the caller's, and then to the return address. */
size_t callsite_callers(const void *site, const char *stack, const void *frame,
                        const void **callers, size_t capacity) {
    unw_context_t context;
    if (!make_context(&context, word_at((const char *)frame + sizeof frame), stack, word_at(frame)))
        return 0;
    struct unwound frames[MAX_STACK];
    size_t count = unwind_context(&context, site, frames, smaller(capacity + 1, MAX_STACK));
    for (size_t i = 1; i < count; i++)
        callers[i - 1] = frames[i].address;
    return count ? count - 1 : 0;
}

void access_from_signal(struct access *access, void *context, uint32_t thread) {
    unw_cursor_t cursor;
    const void *frames[MAX_FRAMES];
    size_t count = 0;
    for (bool more = unw_init_local2(&cursor, context, UNW_INIT_SIGNAL_FRAME) == 0;
         more && count<MAX_FRAMES; more = unw_step(&cursor)> 0) {
        unw_word_t address = 0;
        unw_get_reg(&cursor, UNW_REG_IP, &address);
        /* The first is the instruction itself, not the one after a call. */
        frames[count] = (const char *)address + (count == 0);
        count++;
    }
    /* An access inside memcpy, or anywhere below an MPI call, is its caller's. */
    size_t first = 0;
    for (size_t i = 0; i + 1 < count; i++)
        if ((i == first && is_c_library(module_path(frames[i]))) ||
            is_plumbing(CALL_Put, frames[i]))
            first = i + 1;
    access->thread = thread;
    access->depth = smaller(count - first, MAX_STACK);
    memcpy(access->stack, frames + first, access->depth * sizeof *frames);
}
