#include "report/symbols/call_stacks.h"

#include "os/modules.h"
#include "os/pages.h"
#include "report/symbols/code_modules.h"
#include "util/handle_map.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_NODES = 1 << 17, MOST_STEPS = 256 };

/* The nodes of one place. Half of all nodes are for small trees, whatever a recursion has taken. */
enum { LARGE_TREE = 1 << 15, SMALL_TREE = 256 };

/* The nodes of a listed stack have no rules, so they are in trees of their own. The stacks of loads
 * and stores are so many that they are also counted apart. */
enum origin { UNWOUND, LISTED, OF_ACCESS, ORIGINS };

uint32_t calls_with_stacks;

static struct handle_map nodes; /* roots by root_key, and callers by caller_key */

static _Atomic size_t *count_for(enum origin origin) {
    static _Atomic size_t counts[2];
    return &counts[origin == OF_ACCESS];
}

/* After an unloading an address may be other code, so new trees begin. */
INLINE uintptr_t root_key(const void *address, enum origin origin) {
    return (uintptr_t)address +
           ((ORIGINS * modules_ever_unloaded() + origin) << MODULE_NUMBER_SHIFT);
}

static uintptr_t caller_key(const struct stack_node *node, const void *address) {
    return hash_mix((uintptr_t)node, (uintptr_t)address) | 1;
}

static const void *as_site(const struct stack_node *node) {
    return (const void *)~(uintptr_t)node;
}

/* Two threads may add one node at once. Both copies work, and the later one stays in the map. */
static COLD struct stack_node *add_node(uintptr_t key, struct stack_node fresh,
                                        enum origin origin) {
    int saved_errno = errno;
    struct stack_node *node = *count_for(origin) < MOST_NODES ? malloc(sizeof *node) : NULL;
    if (node) {
        *node = fresh;
        node->root = fresh.inner ? fresh.inner->root : node;
        ++*count_for(origin);
        node->root->size++;
    }
    if (node && !handle_map_insert(&nodes, key, node)) {
        free(node);
        node = NULL;
    }
    errno = saved_errno;
    return node;
}

static COLD struct stack_node *add_root(const void *address, enum origin origin) {
    struct stack_node root = {address, .place = address, .depth = 1};
    if (origin == UNWOUND && *count_for(origin) < MOST_NODES) {
        const struct code_module *module = code_module_of(address);
        root.place = site_in_module(module, address);
        root.rule = module ? unwind_rule_at(address) : root.rule;
    }
    return add_node(root_key(address, origin), root, origin);
}

/* An unwound root also serves to remember its address's rule. NULL if there is no room. */
INLINE struct stack_node *root_of(const void *address, enum origin origin) {
    struct stack_node *root = handle_map_find(&nodes, root_key(address, origin));
    return LIKELY(root && root->address == address) ? root : add_root(address, origin);
}

/* The outermost node of a stack that has the address, or NULL. */
static struct stack_node *node_at(struct stack_node *node, const void *address) {
    while (node && node->address != address)
        node = node->inner;
    return node;
}

/* Whether the calls from `node` in to `repeated` are all on the stack further in as well. */
static bool adds_nothing_to(struct stack_node *repeated, const struct stack_node *node) {
    while (node != repeated && node_at(repeated, node->address))
        node = node->inner;
    return node == repeated;
}

static COLD struct stack_node *add_caller(struct stack_node *node, const void *address,
                                          enum origin origin) {
    if (node->root->size >= (*count_for(origin) < MOST_NODES / 2 ? LARGE_TREE : SMALL_TREE))
        return NULL;
    struct stack_node *second = node_at(node, address);
    if (second && node_at(second->inner, address) && adds_nothing_to(second, node))
        return handle_map_insert(&nodes, caller_key(node, address), second) ? second : NULL;
    struct stack_node caller = {address, .inner = node, .place = address,
                                .depth = (uint16_t)(node->depth + 1)};
    if (origin == UNWOUND) {
        const struct stack_node *known = root_of(address, UNWOUND);
        if (!known)
            return NULL;
        caller.place = known->place;
        /* The C library's frames are those that start the program or a thread. */
        if (caller.depth < MAX_STACK && !is_c_library(module_path(address)))
            caller.rule = known->rule;
    }
    return add_node(caller_key(node, address), caller, origin);
}

static NOINLINE struct stack_node *find_caller(struct stack_node *node, const void *address,
                                               enum origin origin) {
    struct stack_node *caller = handle_map_find(&nodes, caller_key(node, address));
    if (UNLIKELY(!caller))
        caller = add_caller(node, address, origin);
    atomic_store_explicit(&node->latest_caller, caller, memory_order_release);
    return caller;
}

/* NULL if there is no room. */
INLINE struct stack_node *caller_at(struct stack_node *node, const void *address,
                                    enum origin origin) {
    /* Pairs with the release in find_caller. */
    struct stack_node *caller = atomic_load_explicit(&node->latest_caller, memory_order_acquire);
    return LIKELY(caller && caller->address == address) ? caller
                                                        : find_caller(node, address, origin);
}

/* The end of a coroutine's stack may hold anything. */
INLINE bool step_out(struct frame_cursor *cursor, const struct stack_node *node) {
    return cursor_step(cursor, &node->rule) && (uintptr_t)cursor->address - LOWEST_ADDRESS <
                                                   (UINT64_C(1) << ADDRESS_BITS) - LOWEST_ADDRESS;
}

const void *stack_capture(const void *place, const void *address, const void *cfa,
                          const void *frame) {
    struct frame_cursor cursor = cursor_at(address, cfa, frame);
    struct stack_node *node = root_of(address, UNWOUND);
    int steps = MOST_STEPS;
    while (LIKELY(node) && cursor.address != site_code(place))
        node = --steps && step_out(&cursor, node) ? root_of(cursor.address, UNWOUND) : NULL;
    while (LIKELY(node) && steps-- && step_out(&cursor, node))
        node = caller_at(node, cursor.address, UNWOUND);
    return LIKELY(node) ? as_site(node) : place;
}

INLINE const void *intern(const void *const *places, size_t count, enum origin origin) {
    struct stack_node *node = root_of(places[0], origin);
    for (size_t i = 1; node && i < count && node->depth < MAX_STACK; i++)
        node = caller_at(node, places[i], origin);
    return node ? as_site(node) : places[0];
}

const void *stack_of(const void *const *places, size_t count) {
    return intern(places, count, LISTED);
}

const void *stack_of_access(const void *const *places, size_t count) {
    return intern(places, count, OF_ACCESS);
}

size_t site_places(const void *site, const void *places[MAX_STACK]) {
    places[0] = site;
    for (const struct stack_node *node = stack_at(site); node; node = node->inner)
        places[node->depth - 1] = node->place;
    return stack_at(site) ? stack_at(site)->depth : 1;
}

/* 0 outside the copy. */
static uintptr_t word_in_copy(const char *copy, size_t size, uintptr_t offset) {
    uintptr_t value = 0;
    if (offset < size && size - offset >= sizeof value)
        memcpy(&value, copy + offset, sizeof value);
    return value;
}

size_t stack_from_copy(uintptr_t address, uintptr_t stack, uintptr_t frame, const char *copy,
                       size_t size, const void *places[MAX_STACK]) {
    const uintptr_t copied_from = stack;
    size_t count = 0;
    while (count < MAX_STACK) {
        places[count++] = (const void *)address;
        const struct stack_node *node = root_of((const void *)(address + (count == 1)), UNWOUND);
        if (!node)
            break;
        uintptr_t cfa = (node->rule.cfa_base == CFA_FROM_STACK ? stack : frame) +
                        (uintptr_t)node->rule.cfa_offset;
        if (node->rule.cfa_base == CFA_SAVED_IN_FRAME)
            cfa = word_in_copy(copy, size, cfa - copied_from);
        if (node->rule.frame_base != FRAME_IS_KEPT)
            frame = word_in_copy(copy, size,
                                 (node->rule.frame_base == FRAME_AT_CFA ? cfa : frame) +
                                     (uintptr_t)node->rule.frame_offset - copied_from);
        address = word_in_copy(copy, size, cfa + (uintptr_t)node->rule.return_offset - copied_from);
        stack = cfa;
        if (node->rule.cfa_base == HAS_NO_CALLER ||
            address - LOWEST_ADDRESS >= (UINT64_C(1) << ADDRESS_BITS) - LOWEST_ADDRESS)
            break;
    }
    return count;
}

NOINLINE struct frame_end end_of_frame_holding(const void *variable) {
    struct frame_cursor cursor = CURSOR_AT_CALLER;
    const struct stack_bounds bounds = thread_stack_bounds();
    if (cursor.stack - bounds.low >= bounds.high - bounds.low ||
        (uintptr_t)variable - bounds.low >= bounds.high - bounds.low)
        return (struct frame_end){0};
    if ((uintptr_t)variable < cursor.stack)
        return (struct frame_end){.return_address = variable};
    for (int steps = 0; steps < MOST_STEPS; steps++) {
        const struct stack_node *node = root_of(cursor.address, UNWOUND);
        if (!node || !step_out(&cursor, node))
            break;
        if ((uintptr_t)variable < cursor.stack)
            return (struct frame_end){cursor.address, cursor.stack};
    }
    return (struct frame_end){0};
}
