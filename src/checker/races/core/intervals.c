#include "checker/races/core/intervals.h"

#include "report/coverage.h"
#include "util/hash.h"

#include <stdlib.h>

/* NOLINTBEGIN(misc-no-recursion): a treap's depth is logarithmic */

static uint64_t priority_of(interval_id id) {
    return hash_mix(0, id);
}

static int side_for(const struct interval *nodes, interval_id id, interval_id parent) {
    uint64_t first = nodes[id].bytes.first;
    return first != nodes[parent].bytes.first ? first > nodes[parent].bytes.first : id > parent;
}

static void measure(struct interval *nodes, interval_id id) {
    struct interval *node = &nodes[id];
    node->reach =
        larger(node->bytes.end, larger(nodes[node->below[0]].reach, nodes[node->below[1]].reach));
}

/* Returns the subtree's new top, as the next two do. */
static interval_id link(struct interval *nodes, interval_id top, interval_id id) {
    if (!top)
        return id;
    int side = side_for(nodes, id, top);
    interval_id child = link(nodes, nodes[top].below[side], id);
    if (child != id || priority_of(id) < priority_of(top)) {
        nodes[top].below[side] = child;
        nodes[top].reach = larger(nodes[top].reach, nodes[id].bytes.end);
        return top;
    }
    nodes[top].below[side] = nodes[id].below[!side];
    nodes[id].below[!side] = top;
    measure(nodes, top);
    measure(nodes, id);
    return id;
}

static interval_id join(struct interval *nodes, interval_id left, interval_id right) {
    if (!left || !right)
        return left | right;
    bool is_left_on_top = priority_of(left) > priority_of(right);
    if (is_left_on_top)
        nodes[left].below[1] = join(nodes, nodes[left].below[1], right);
    else
        nodes[right].below[0] = join(nodes, left, nodes[right].below[0]);
    interval_id top = is_left_on_top ? left : right;
    measure(nodes, top);
    return top;
}

static interval_id unlink_node(struct interval *nodes, interval_id top, interval_id id) {
    if (top == id)
        return join(nodes, nodes[id].below[0], nodes[id].below[1]);
    int side = side_for(nodes, id, top);
    nodes[top].below[side] = unlink_node(nodes, nodes[top].below[side], id);
    if (nodes[top].reach == nodes[id].bytes.end)
        measure(nodes, top);
    return top;
}

static size_t search(const struct interval *nodes, interval_id top, struct address_range bytes,
                     interval_id *found, size_t room, size_t count) {
    while (nodes[top].reach > bytes.first) {
        const struct interval *node = &nodes[top];
        if (node->bytes.first >= bytes.end) {
            top = node->below[0];
            continue;
        }
        if (nodes[node->below[0]].reach > bytes.first)
            count = search(nodes, node->below[0], bytes, found, room, count);
        if (node->bytes.end > bytes.first && count++ < room)
            found[count - 1] = top;
        top = node->below[1];
    }
    return count;
}

/* NOLINTEND(misc-no-recursion) */

static void place(struct intervals *set, interval_id id, struct address_range bytes) {
    set->nodes[id] = (struct interval){bytes, .reach = bytes.end};
    set->root = link(set->nodes, set->root, id);
}

interval_id intervals_add(struct intervals *set, struct address_range bytes) {
    interval_id id = set->spare ? set->spare : ++set->used;
    if (set->spare)
        set->spare = set->nodes[id].below[0];
    set->count++;
    place(set, id, bytes);
    return id;
}

void intervals_remove(struct intervals *set, interval_id id) {
    set->root = unlink_node(set->nodes, set->root, id);
    set->nodes[id] = (struct interval){.below = {set->spare}};
    set->spare = id;
    if (--set->count == 0)
        set->spare = set->used = 0;
}

/* An interval that grows at its end stays where it is in the tree. */
void intervals_change(struct intervals *set, interval_id id, struct address_range bytes) {
    struct interval *nodes = set->nodes;
    if (bytes.first != nodes[id].bytes.first || bytes.end < nodes[id].bytes.end) {
        set->root = unlink_node(nodes, set->root, id);
        place(set, id, bytes);
        return;
    }
    nodes[id].bytes = bytes;
    for (interval_id top = set->root;; top = nodes[top].below[side_for(nodes, id, top)]) {
        nodes[top].reach = larger(nodes[top].reach, bytes.end);
        if (top == id)
            return;
    }
}

size_t intervals_search(const struct intervals *set, struct address_range bytes,
                        const struct interval_list *found) {
    return search(set->nodes, set->root, bytes, found->ids, found->room, 0);
}

size_t intervals_find_many(const struct intervals *set, struct address_range bytes,
                           struct interval_list *found, size_t count) {
    interval_id *more = realloc(found->ids, 2 * count * sizeof *more);
    if (more)
        *found = (struct interval_list){more, 2 * count};
    else
        coverage_gap("there was no memory to compare an access with all the earlier ones");
    return smaller(intervals_search(set, bytes, found), found->room);
}
