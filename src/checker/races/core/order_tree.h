/* An order-statistic tree: finds a key's position, and the node at a position, in logarithmic time,
 * which the interval tree cannot. The caller owns the nodes. A null root is the empty set. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Compared field by field. No two nodes have one key. */
struct order_key {
    uint64_t channel;
    uint64_t envelope;
    uint64_t owner;
    uint64_t serial;
};

struct order_node {
    struct order_key key;
    struct order_node *below[2];
    uint32_t size; /* of its subtree */
    uint32_t priority;
};

/* The caller has set the node's key. */
void order_insert(struct order_node **root, struct order_node *node);

void order_remove(struct order_node **root, const struct order_node *node);

/* How many nodes have a smaller key. */
size_t order_position(const struct order_node *root, const struct order_key *key);

/* NULL past the last. */
struct order_node *order_at(struct order_node *root, size_t position);

static inline uint64_t envelope_of(int source, int tag) {
    return (uint64_t)(uint32_t)source << 32 | (uint32_t)tag;
}
