/* Takes seeded random nested datatypes apart, and holds the bytes that their maps name to what
 * MPI_Pack reads. It is linked with rmaguard's own sources, and runs without the preload.
 *
 *   against-pack FIRST_SEED SEEDS */
#include "flattening/start.h"
#include "state/types/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HALF = 1 << 20, MOST_BYTES = 1 << 16, BLOCKS = 4, AXES = 3, DEPTH = 4 };

/* Open MPI takes a stride of -1 byte for none, and may ignore the extent of a struct that has an
 * empty member. */
#ifdef OPEN_MPI
enum { IS_OPEN_MPI = true };
#else
enum { IS_OPEN_MPI = false };
#endif

/* MPICH 3.3 and Intel MPI misplace the elements of some distributed arrays. */
#ifdef I_MPI_NUMVERSION
enum { IS_INTEL_MPI = true };
#else
enum { IS_INTEL_MPI = false };
#endif
enum { IS_MPICH_3 = IS_INTEL_MPI || (!IS_OPEN_MPI && MPI_VERSION < 4) };

/* Open MPI 5 rounds a stride down to a multiple of a complex number's size. */
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION >= 5
#define WIDEST_TYPE MPI_FLOAT
#else
#define WIDEST_TYPE MPI_C_DOUBLE_COMPLEX
#endif

enum constructor {
    CONTIGUOUS,
    VECTOR,
    HVECTOR,
    INDEXED,
    HINDEXED,
    INDEXED_BLOCK,
    HINDEXED_BLOCK,
    STRUCT,
    SUBARRAY,
    DARRAY,
    RESIZED,
    DUP,
    CONSTRUCTORS
};

static uint64_t state;
static unsigned char memory[2 * HALF];
static long compared[CONSTRUCTORS];

static int draw(int least, int most) {
    state = hash_mix(state, 1);
    return least + (int)(state % (uint64_t)(most - least + 1));
}

static MPI_Datatype random_basic(void) {
    MPI_Datatype types[] = {MPI_CHAR,          MPI_SHORT,        MPI_INT,
                            MPI_DOUBLE,        WIDEST_TYPE,      MPI_2INT,
                            MPI_SHORT_INT,     MPI_DOUBLE_INT,   MPI_LONG_INT,
                            MPI_FLOAT_INT,     MPI_INTEGER,      MPI_2DOUBLE_PRECISION,
                            MPI_DATATYPE_NULL, MPI_DATATYPE_NULL};
    MPI_Type_create_f90_integer(9, &types[COUNT_OF(types) - 1]);
    MPI_Type_create_f90_real(12, MPI_UNDEFINED, &types[COUNT_OF(types) - 2]);
    return types[draw(0, COUNT_OF(types) - 1)];
}

/* Each list in both widths. */
struct numbers {
    int narrow[BLOCKS];
    MPI_Aint addresses[BLOCKS];
    MPI_Count large[BLOCKS];
};

static void set(struct numbers *numbers, int place, int value) {
    numbers->large[place] = numbers->addresses[place] = numbers->narrow[place] = value;
}

static struct numbers random_numbers(int least, int most, int unit) {
    struct numbers numbers;
    int step = draw(0, 2) ? 0 : draw(1, 3);
    for (int i = 0; i < BLOCKS; i++)
        set(&numbers, i, step ? i * step * unit : draw(least, most) * unit);
    return numbers;
}

#if MPI_VERSION >= 4
#define MAKE(name, narrow, large) (draw(0, 1) ? MPI_Type_##name narrow : MPI_Type_##name##_c large)
#else
#define MAKE(name, narrow, large) MPI_Type_##name narrow
#endif

static void make_subarray(MPI_Datatype old, MPI_Datatype *made) {
    struct numbers sizes = random_numbers(1, 4, 1);
    struct numbers lengths;
    struct numbers starts;
    for (int i = 0; i < BLOCKS; i++) {
        set(&sizes, i, sizes.narrow[i] + 1);
        set(&lengths, i, draw(1, sizes.narrow[i]));
        set(&starts, i, draw(0, sizes.narrow[i] - lengths.narrow[i]));
    }
    int axes = draw(1, AXES);
    int order = draw(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MAKE(create_subarray, (axes, sizes.narrow, lengths.narrow, starts.narrow, order, old, made),
         (axes, sizes.large, lengths.large, starts.large, order, old, made));
}

static void make_darray(MPI_Datatype old, MPI_Datatype *made) {
    static const int all_kinds[] = {MPI_DISTRIBUTE_NONE, MPI_DISTRIBUTE_BLOCK,
                                    MPI_DISTRIBUTE_CYCLIC};
    struct numbers sizes;
    int kinds[AXES];
    int blocks[AXES];
    int grid[AXES];
    int axes = draw(1, AXES);
    int ranks = 1;
    for (int i = 0; i < axes; i++) {
        set(&sizes, i, draw(1, 9));
        kinds[i] = all_kinds[draw(0, 2)];
        grid[i] = kinds[i] == MPI_DISTRIBUTE_NONE ? 1 : draw(1, 3);
        int least = kinds[i] == MPI_DISTRIBUTE_BLOCK ? (sizes.narrow[i] - 1) / grid[i] + 1 : 1;
        blocks[i] = draw(0, 1) ? MPI_DISTRIBUTE_DFLT_DARG : draw(least, least + 2);
        ranks *= grid[i];
    }
    int rank = draw(0, ranks - 1);
    int order = draw(0, 1) ? MPI_ORDER_C : MPI_ORDER_FORTRAN;
    MAKE(create_darray, (ranks, rank, axes, sizes.narrow, kinds, blocks, grid, order, old, made),
         (ranks, rank, axes, sizes.large, kinds, blocks, grid, order, old, made));
}

static MPI_Datatype make(enum constructor constructor, const MPI_Datatype *olds) {
    MPI_Datatype old = olds[0];
    MPI_Datatype made = MPI_DATATYPE_NULL;
    struct numbers lengths = random_numbers(0, 3, 1);
    struct numbers places = random_numbers(-6, 6, 1);
    struct numbers bytes = random_numbers(-20, 20, 8);
    int count = draw(1, BLOCKS);
    int length = draw(1, 3);
    MPI_Aint extent = draw(1, 12) * (MPI_Aint)8;
    switch (constructor) {
    case CONTIGUOUS:
        MAKE(contiguous, (count, old, &made), (count, old, &made));
        break;
    case VECTOR:
        if (IS_OPEN_MPI && places.narrow[1] == -1)
            set(&places, 1, -2);
        MAKE(vector, (count, length, places.narrow[1], old, &made),
             (count, length, places.large[1], old, &made));
        break;
    case HVECTOR:
        MAKE(create_hvector, (count, length, bytes.addresses[1], old, &made),
             (count, length, bytes.large[1], old, &made));
        break;
    case INDEXED:
        MAKE(indexed, (count, lengths.narrow, places.narrow, old, &made),
             (count, lengths.large, places.large, old, &made));
        break;
    case HINDEXED:
        MAKE(create_hindexed, (count, lengths.narrow, bytes.addresses, old, &made),
             (count, lengths.large, bytes.large, old, &made));
        break;
    case INDEXED_BLOCK:
        MAKE(create_indexed_block, (count, length, places.narrow, old, &made),
             (count, length, places.large, old, &made));
        break;
    case HINDEXED_BLOCK:
        MAKE(create_hindexed_block, (count, length, bytes.addresses, old, &made),
             (count, length, bytes.large, old, &made));
        break;
    case STRUCT:
        MAKE(create_struct, (count, lengths.narrow, bytes.addresses, olds, &made),
             (count, lengths.large, bytes.large, olds, &made));
        break;
    case SUBARRAY:
        make_subarray(old, &made);
        break;
    case DARRAY:
        if (IS_MPICH_3)
            MPI_Type_dup(old, &made);
        else
            make_darray(old, &made);
        break;
    case RESIZED:
        MAKE(create_resized, (old, bytes.addresses[0], extent, &made),
             (old, bytes.large[0], extent, &made));
        break;
    default:
        MPI_Type_dup(old, &made);
    }
    return made;
}

static void release(MPI_Datatype type) {
    struct contents envelope;
    if (predefined_find(type, &envelope))
        return;
    datatype_note_new(type);
    MPI_Type_free(&type);
}

/* MPICH 3.3 takes a struct for contiguous if overlaps and padding make its extent its size.
 * Intel MPI also packs some types wrongly whose blocks overlap. */
static bool is_mistaken(MPI_Datatype type, enum constructor constructor) {
    int size = 0;
    MPI_Aint lb = 0;
    MPI_Aint extent = 0;
    MPI_Aint true_extent = 0;
    MPI_Type_size(type, &size);
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_true_extent(type, &lb, &true_extent);
    if (IS_INTEL_MPI && size > true_extent)
        return true;
    if (IS_MPICH_3)
        return constructor == STRUCT && size > 0 && size == extent && true_extent < extent;
    return IS_OPEN_MPI && size == 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH ends it, and few types are mistaken */
static MPI_Datatype random_type(int depth, enum constructor constructor) {
    if (depth == 0)
        return random_basic();
    MPI_Datatype olds[BLOCKS];
    int old_count = constructor == STRUCT ? BLOCKS : 1;
    for (int i = 0; i < old_count; i++)
        olds[i] = random_type(draw(0, depth - 1), (enum constructor)draw(0, CONSTRUCTORS - 1));
    MPI_Datatype made = make(constructor, olds);
    for (int i = 0; i < old_count; i++)
        release(olds[i]);
    if (!is_mistaken(made, constructor))
        return made;
    release(made);
    return random_type(depth, constructor);
}

struct gathered {
    unsigned char bytes[MOST_BYTES];
    size_t count;
    int64_t first;
    int64_t end;
};

static bool gather(void *context, int64_t first, int64_t end) {
    struct gathered *gathered = context;
    memcpy(gathered->bytes + gathered->count, memory + HALF + first, (size_t)(end - first));
    gathered->count += (size_t)(end - first);
    gathered->first = first < gathered->first ? first : gathered->first;
    gathered->end = end > gathered->end ? end : gathered->end;
    return true;
}

/* Returns what is wrong, or NULL. */
static const char *compare(MPI_Datatype handle, enum constructor constructor) {
    static struct gathered gathered;
    static unsigned char packed[MOST_BYTES];
    const struct datatype *type = datatype_find(handle).type;
    if (!type || !type->map)
        return "it was not analysed";
    struct piece row = datatype_row(type, 0, draw(1, 3));
    int64_t first = 0;
    int64_t end = 0;
    piece_bounds(&row, &first, &end);
    if (type->shape.size == 0 || row.count * type->shape.size > MOST_BYTES || first < -HALF ||
        end > HALF)
        return NULL;
    gathered.count = 0;
    gathered.first = INT64_MAX;
    gathered.end = INT64_MIN;
    piece_walk(&row, gather, &gathered);
    int length = 0;
    MPI_Pack(memory + HALF, (int)row.count, handle, packed, sizeof packed, &length, MPI_COMM_SELF);
    compared[constructor]++;
    if (gathered.first != first || gathered.end != end)
        return "its bounds are not those of its runs";
    return gathered.count == (size_t)length && memcmp(gathered.bytes, packed, gathered.count) == 0
               ? NULL
               : "its runs are not what MPI_Pack reads";
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    if (argc != 3 || !start_analysis())
        return 2;
    for (size_t i = 0; i < sizeof memory; i++)
        memory[i] = (unsigned char)draw(0, 255);
    long seeds = strtol(argv[2], NULL, 10);
    int failures = 0;
    for (long seed = strtol(argv[1], NULL, 10), end = seed + seeds; seed < end; seed++) {
        state = (uint64_t)seed;
        enum constructor constructor = (enum constructor)(seed % CONSTRUCTORS);
        MPI_Datatype type = random_type(DEPTH, constructor);
        MPI_Type_commit(&type);
        const char *fault = compare(type, constructor);
        failures += fault && printf("seed %ld: %s\n", seed, fault);
        release(type);
    }
    for (int constructor = 0; constructor < CONSTRUCTORS; constructor++)
        failures += compared[constructor] < seeds / CONSTRUCTORS / 2 &&
                    printf("constructor %d was compared only %ld times\n", constructor,
                           compared[constructor]);
    MPI_Finalize();
    return failures > 0;
}
