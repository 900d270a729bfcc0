#include "checker/races/core/order_tree.h"

#include "util/hash.h"

#include <stdbool.h>

static bool is_before(const struct order_key *a, const struct order_key *b) {
    if (a->channel != b->channel)
        return a->channel < b->channel;
    if (a->envelope != b->envelope)
        return a->envelope < b->envelope;
    return a->owner != b->owner ? a->owner < b->owner : a->serial < b->serial;
}

static uint32_t size_of(const struct order_node *node) {
    return node ? node->size : 0;
}

size_t order_position(const struct order_node *root, const struct order_key *key) {
    size_t position = 0;
    while (root) {
        bool goes_right = is_before(&root->key, key);
        position += goes_right ? size_of(root->below[0]) + 1 : 0;
        root = root->below[goes_right];
    }
    return position;
}

struct order_node *order_at(struct order_node *root, size_t position) {
    while (root && position != size_of(root->below[0])) {
        bool goes_right = position > size_of(root->below[0]);
        position -= goes_right ? size_of(root->below[0]) + 1 : 0;
        root = root->below[goes_right];
    }
    return root;
}

/* A treap: the node goes down as far as its priority lets it, and splits the subtree there. */
void order_insert(struct order_node **root, struct order_node *node) {
    node->priority = (uint32_t)hash_mix(0, node->key.serial);
    for (; *root && (*root)->priority > node->priority;
         root = &(*root)->below[is_before(&(*root)->key, &node->key)])
        (*root)->size++;
    struct order_node *rest = *root;
    *root = node;
    node->size = size_of(rest) + 1;
    struct order_node **ends[2] = {&node->below[0], &node->below[1]};
    uint32_t smaller_ones = (uint32_t)order_position(rest, &node->key);
    uint32_t left_over[2] = {smaller_ones, size_of(rest) - smaller_ones};
    while (rest) {
        int side = !is_before(&rest->key, &node->key);
        *ends[side] = rest;
        rest->size = left_over[side];
        left_over[side] -= size_of(rest->below[side]) + 1;
        ends[side] = &rest->below[!side];
        rest = *ends[side];
    }
    *ends[0] = *ends[1] = NULL;
}

void order_remove(struct order_node **root, const struct order_node *node) {
    for (; *root != node; root = &(*root)->below[is_before(&(*root)->key, &node->key)])
        (*root)->size--;
    struct order_node *parts[2] = {node->below[0], node->below[1]};
    while (parts[0] && parts[1]) {
        int side = parts[1]->priority > parts[0]->priority;
        struct order_node *top = *root = parts[side];
        top->size += parts[!side]->size;
        root = &top->below[!side];
        parts[side] = *root;
    }
    *root = parts[0] ? parts[0] : parts[1];
}
