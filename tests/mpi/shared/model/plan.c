#include "shared/model/plan.h"

#include "shared/model/library_faults.h"
#include "shared/model/random.h"

#include <string.h>

enum { NESTING = 3, NOBODY = -1 };

/* The origin that has touched each byte in this epoch. */
static signed char users[MAX_RANKS][MAX_SEGMENT];

void draw_segments(struct segment segments[MAX_RANKS]) {
    static const int units[] = {1, 1, 3, 4, 8, 24};
    const int never_empty = between(0, ranks - 1);
    for (int owner = 0; owner < ranks; owner++) {
        struct segment *segment = &segments[owner];
        segment->size = one_in(4) && owner != never_empty ? 0 : between(300, MAX_SEGMENT);
        segment->unit = units[between(0, sizeof units / sizeof *units - 1)];
        fill_randomly(segment->bytes, (size_t)segment->size);
    }
}

static MPI_Datatype mixed_record(void) {
    static MPI_Datatype record = MPI_DATATYPE_NULL;
    if (record == MPI_DATATYPE_NULL) {
        MPI_Type_create_struct(3, (int[]){3, 1, 1}, (MPI_Aint[]){0, 8, 18},
                               (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE, MPI_SHORT}, &record);
        MPI_Type_commit(&record);
    }
    return record;
}

static bool is_passive(enum epoch epoch) {
    return epoch != FENCE && epoch != PSCW;
}

/* Leaves out what has more than one right result: a long double, whose unused bytes MPICH does not
 * pack, and the rounding of a complex product. */
static bool suits(const struct operation *o) {
    if (o->element->first.size > (int)sizeof(double))
        return false;
    if (o->call <= GET)
        return true;
    if (o->call == COMPARE_AND_SWAP)
        return takes_swap(o->element);
    return takes_op(o->element, o->op) && !(o->element->group == COMPLEX && o->op == PROD) &&
           !(o->call == ACCUMULATE && o->op == NO_OP);
}

static void draw_call(struct operation *o, enum epoch epoch) {
    int count = 0;
    const struct element *elements = predefined_elements(&count);
    o->call = (enum call)(between(0, 9) % (COMPARE_AND_SWAP + 1));
    do {
        o->element = &elements[between(0, count - 1)];
        o->op = (enum op)between(0, OPS - 1);
    } while (!suits(o));
    if (o->call <= GET || o->call == COMPARE_AND_SWAP)
        o->op = o->call == GET ? NO_OP : REPLACE;
    o->base = o->call <= GET && one_in(6) ? mixed_record() : o->element->type;
    o->with_request = o->call < FETCH_AND_OP && is_passive(epoch) && one_in(3);
    o->with_large_counts = o->call < FETCH_AND_OP && one_in(3);
    o->from_bottom = o->call < FETCH_AND_OP && one_in(6);
}

static int type_size(MPI_Datatype type) {
    int size = 0;
    MPI_Type_size(type, &size);
    return size;
}

static int common_multiple(int a, int b) {
    int multiple = a;
    while (multiple % b != 0)
        multiple += a;
    return multiple;
}

static bool draw_layouts(struct operation *o) {
    const bool single = o->call >= FETCH_AND_OP;
    const bool reads = o->call != PUT && o->call != ACCUMULATE, writes = o->call != GET;
    struct layout *source = &o->source.layout, *result = &o->result.layout, *remote = &o->remote;
    const int depth = single || !library_can_nest(o->element) ? 0 : NESTING;
    source->type = random_type(o->base, writes ? depth : 0);
    result->type = random_type(o->base, reads ? depth : 0);
    remote->type = random_type(o->base, depth);

    int size = common_multiple(type_size(source->type), type_size(result->type));
    size = common_multiple(size, type_size(remote->type));
    size *= single ? 1 : between(1, one_in(4) ? 40 : 2);
    /* The last destination may be longer than what it receives. */
    const int spare = !single && one_in(5);
    return map_layout(source, size / type_size(source->type), source->type) &&
           map_layout(result, size / type_size(result->type) + (reads ? spare : 0), result->type) &&
           map_layout(remote, size / type_size(remote->type) + (reads ? 0 : spare), remote->type) &&
           !result->overlaps && !(writes && remote->overlaps);
}

/* Often at either end of the segment. */
static bool draw_displacement(struct operation *o, const struct segment *segment) {
    const int lowest = o->remote.low < 0 ? (segment->unit - 1 - o->remote.low) / segment->unit : 0;
    const int room = segment->size - o->remote.high, highest = room / segment->unit;
    if (room < 0 || highest < lowest)
        return false;
    o->displacement = between(lowest, highest);
    if (one_in(4))
        o->displacement = one_in(2) ? lowest : highest;
    return o->displacement * segment->unit + o->remote.high <= segment->size;
}

static bool avoids_conflict(struct operation *o, int start, enum epoch epoch) {
    o->after_flush = false;
    for (int i = 0; i < o->remote.size; i++) {
        const signed char user = users[o->target][start + o->remote.offsets[i]];
        if (user != NOBODY && !(user == o->origin && is_passive(epoch)))
            return false;
        o->after_flush |= user != NOBODY;
    }
    return true;
}

static bool finds_proper_values(const struct operation *o, const unsigned char *held) {
    const bool computes = o->op < REPLACE || o->call == COMPARE_AND_SWAP;
    for (int i = 0; computes && i < o->source.layout.size; i += size_of(o->element))
        if (!is_proper(o->element, held + i))
            return false;
    return true;
}

static void draw_data(struct operation *o, const unsigned char *held) {
    unsigned char values[MAX_BYTES];
    fill_randomly(o->source.bytes, sizeof o->source.bytes);
    fill_randomly(o->result.bytes, sizeof o->result.bytes);
    if (o->call <= GET)
        return;
    for (int i = 0; i < o->source.layout.size; i += size_of(o->element))
        draw_value(o->element, values + i);
    scatter(&o->source.layout, &o->source.bytes[REACH], values, o->source.layout.size);
    draw_value(o->element, o->compare);
    if (one_in(2))
        memcpy(o->compare, held, (size_t)size_of(o->element));
}

/* `held` is the target's bytes, packed. */
static void apply(struct operation *o, unsigned char *held) {
    unsigned char offered[MAX_BYTES];
    const int size = o->source.layout.size;
    gather(&o->source.layout, &o->source.bytes[REACH], offered);
    memcpy(o->wanted_result, o->result.bytes, sizeof o->wanted_result);
    if (o->call != PUT && o->call != ACCUMULATE)
        scatter(&o->result.layout, &o->wanted_result[REACH], held, size);
    if (o->call == COMPARE_AND_SWAP && memcmp(held, o->compare, (size_t)size) != 0)
        return;
    if (o->op == REPLACE)
        memcpy(held, offered, (size_t)size);
    for (int i = 0; o->op < REPLACE && i < size; i += size_of(o->element))
        combine(o->element, o->op, held + i, offered + i);
}

static bool place(struct operation *o, struct segment *segment, enum epoch epoch) {
    unsigned char held[MAX_BYTES];
    const int start = o->displacement * segment->unit;
    gather(&o->remote, segment->bytes + start, held);
    if (!avoids_conflict(o, start, epoch) || !finds_proper_values(o, held))
        return false;
    draw_data(o, held);
    apply(o, held);
    scatter(&o->remote, segment->bytes + start, held, o->remote.size);
    for (int i = 0; i < o->remote.size; i++)
        users[o->target][start + o->remote.offsets[i]] = (signed char)o->origin;
    return true;
}

void draw_plan(struct plan *plan, struct segment segments[MAX_RANKS], operation_filter *admits) {
    memset(users, NOBODY, sizeof users);
    plan->epoch = (enum epoch)between(0, EPOCH_KINDS - 1);
    plan->with_assertions = one_in(3);
    /* A library may take locks late and in any order, so exclusive ones could deadlock. */
    plan->with_several_locks = plan->epoch == SHARED_LOCK && one_in(2);
    plan->count = 0;
    for (int origin = 0; origin < ranks; origin++)
        for (int target = 0; target < ranks; target++)
            plan->reaches[origin][target] = !one_in(3);

    for (int tries = 0; tries < 4 * MAX_OPERATIONS && plan->count < MAX_OPERATIONS; tries++) {
        struct operation *o = &plan->operations[plan->count];
        o->origin = between(0, ranks - 1);
        o->target = between(0, ranks - 1);
        if (!plan->reaches[o->origin][o->target])
            continue;
        draw_call(o, plan->epoch);
        if (draw_layouts(o) && draw_displacement(o, &segments[o->target]) && admits(o) &&
            place(o, &segments[o->target], plan->epoch))
            plan->count++;
        else
            release_types(o);
    }
}

void release_types(const struct operation *o) {
    release_type(o->source.layout.type, o->base);
    release_type(o->result.layout.type, o->base);
    release_type(o->remote.type, o->base);
}
