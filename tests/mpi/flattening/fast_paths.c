/* Holds the inline tests on an operation's arguments to the rules that a wrapper skips when they
 * accept it: of seeded random operations near every boundary, an accepted one must draw no finding.
 * The program is linked with rmaguard's own sources, and runs without the preload.
 *
 *   fast-paths FIRST_SEED SEEDS */
#include "checker/arguments/fast_path.h"
#include "checker/arguments/operation.h"
#include "checker/arguments/overruns.h"
#include "fixups/window/operations.h"
#include "flattening/start.h"
#include "mpi/job.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { KINDS = COMPARE_AND_SWAP + 1, FEW = 4 };

static char finding[512]; /* the latest, or empty */

/* The linker puts this in the place of report_finding. */
__typeof__(report_finding) record_finding __asm__("__wrap_report_finding");

PRINTF(2, 3) void record_finding(const struct raw_finding *raw, const char *format, ...) {
    (void)raw;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(finding, sizeof finding, format, arguments);
    va_end(arguments);
}

/* The regions of a dynamic window need a job of several ranks, so no window here is dynamic. */
bool is_attached_here(const struct window *window, int target, int64_t first, int64_t end) {
    (void)window, (void)target, (void)first, (void)end;
    return false;
}

bool check_attached(struct window *window, struct callsite call, const struct operands *operands) {
    (void)window, (void)call, (void)operands;
    abort();
}

static uint64_t state;

/* No fast path looks for overruns, and these buffers are only numbers. */
void check_first_for_overruns(const struct window *window, struct callsite call,
                              const struct operation *operation) {
    (void)window, (void)call, (void)operation;
}

static size_t below(size_t bound) {
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (size_t)(state >> 33) % bound;
}

static bool rarely(void) {
    return below(8) == 0;
}

/* Adds up to `distance` either way, and may wrap. */
static int64_t near(uint64_t value, size_t distance) {
    return (int64_t)(value + below(2 * distance + 1) - distance);
}

#define ONE_OF(array) ((array)[below(COUNT_OF(array))])

/* A number at which some sum or product changes its sign or overflows. */
static int64_t extreme(void) {
    return near(rarely() ? 0 : UINT64_C(1) << (below(2) ? 28 + below(5) : 56 + below(8)), 2);
}

enum { DERIVED_FORMS = 12, BASES = 6, TYPES_OF_BASE = 1 + DERIVED_FORMS };

/* Each row has a predefined type, and then types that are made of it. */
static MPI_Datatype families[BASES][TYPES_OF_BASE];
static MPI_Datatype odd_types[] = {[2] = MPI_DATATYPE_NULL, MPI_UNSIGNED,   MPI_PACKED, MPI_C_BOOL,
                                   MPI_C_DOUBLE_COMPLEX,    MPI_LONG_DOUBLE};
static MPI_Op own_op;

static void derive(MPI_Datatype base, MPI_Datatype *made) {
    MPI_Aint lb = 0;
    MPI_Aint size = 0;
    MPI_Type_get_extent(base, &lb, &size);
    MPI_Datatype *first = made;
    MPI_Type_dup(base, made++);
    MPI_Type_contiguous(2, base, made++);
    MPI_Type_contiguous(0, base, made++);
    MPI_Type_vector(2, 1, 2, base, made++);
    MPI_Type_create_hvector(2, 1, size + 1, base, made++);                  /* misaligned */
    MPI_Type_create_hvector(2, 1, 0, base, made++);                         /* overlaps itself */
    MPI_Type_create_hindexed_block(1, 1, &(MPI_Aint){-size}, base, made++); /* starts below 0 */
    MPI_Type_create_hindexed_block(3, 1, (MPI_Aint[]){size, 3 * size, 2 * size}, base, made++);
    MPI_Type_create_resized(base, 0, size + 1, made++);
    MPI_Type_create_resized(base, 0, -size, made++);
    MPI_Type_create_resized(first[3], 0, size, made++); /* two interleave, and three overlap */
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, size},
                           (MPI_Datatype[]){base, MPI_FLOAT}, made++);
    while (first < made)
        MPI_Type_commit(first++);
}

static void never_called(void *in, void *in_out, int *count, MPI_Datatype *type) {
    (void)in, (void)in_out, (void)count, (void)type;
    abort();
}

static void make_types_and_op(void) {
    const MPI_Datatype bases[BASES] = {MPI_INT,  MPI_DOUBLE, MPI_BYTE,
                                       MPI_CHAR, MPI_2INT,   MPI_SHORT_INT};
    for (int i = 0; i < BASES; i++) {
        families[i][0] = bases[i];
        derive(bases[i], &families[i][1]);
    }
    MPI_Type_contiguous(1, MPI_INT, &odd_types[0]); /* never committed */
    MPI_Type_contiguous(1, MPI_INT, &odd_types[1]); /* used, and then taken for freed */
    MPI_Type_commit(&odd_types[1]);
    datatype_find(odd_types[1]);
    datatype_note_freed(odd_types[1], (struct callsite){0});
    MPI_Op_create(never_called, true, &own_op);
}

static MPI_Datatype random_type(size_t family) {
    if (below(16) == 0)
        return ONE_OF(odd_types);
    return families[rarely() ? below(BASES) : family][below(5) < 3 ? 0 : below(TYPES_OF_BASE)];
}

static MPI_Count random_count(void) {
    return rarely() ? extreme() : 1 + (MPI_Count)below(FEW);
}

/* No data is moved, so the buffers need no memory. Two are often close enough to overlap. */
static void *random_address(void) {
    const uint64_t edges[] = {0, LOWEST_ADDRESS, UINT64_C(1) << 63};
    return (void *)(rarely() ? near(ONE_OF(edges), below(2) * 8) : near(1 << 30, 64));
}

static struct buffer random_buffer(const struct operation *operation, size_t family, bool is_one) {
    return (struct buffer){random_address(),
                           is_one || below(4) ? operation->target_count : random_count(),
                           is_one || below(4) ? operation->target_type : random_type(family)};
}

/* As operation_of would give it, but for the displacement. */
static struct operation random_operation(void) {
    const MPI_Op common_ops[] = {MPI_SUM, MPI_REPLACE, MPI_NO_OP};
    const MPI_Op other_ops[] = {MPI_PROD, MPI_MAX,    MPI_MIN,   MPI_BAND,    MPI_BOR,
                                MPI_BXOR, MPI_LAND,   MPI_LOR,   MPI_OP_NULL, MPI_LXOR,
                                own_op,   MPI_MAXLOC, MPI_MINLOC};
    size_t family = below(BASES);
    struct operation operation = {.kind = (enum operation_kind)below(KINDS)};
    operation.is_fetch_and_op = operation.kind == GET_ACCUMULATE && below(2);
    bool is_one = operation.is_fetch_and_op || operation.kind == COMPARE_AND_SWAP;
    operation.target_type = random_type(family);
    operation.target_count = is_one ? 1 : random_count();
    if (operation.kind == ACCUMULATE || operation.kind == GET_ACCUMULATE)
        operation.op = below(4) ? ONE_OF(common_ops) : ONE_OF(other_ops);
    if (operation.kind == COMPARE_AND_SWAP)
        operation.compare = random_address();
    if (operation.kind != GET)
        operation.origin = random_buffer(&operation, family, is_one);
    if (operation_fetches(&operation))
        operation.result = random_buffer(&operation, family, is_one);
    return operation;
}

static struct extent random_extent(void) {
    const int64_t units[] = {1, 1, 3, 4, 8, 8, 16, INT32_MAX};
    int64_t unit = ONE_OF(units);
    return (struct extent){rarely() ? extreme() & INT64_MAX : (int64_t)below(256), unit,
                           (uint64_t)(SAFE_BYTES / unit),
                           .base_remainder = rarely() ? (int32_t)below(BASE_MODULUS) : 0};
}

static MPI_Aint random_displacement(const struct extent *extent) {
    if (rarely())
        return extreme();
    return below(4) ? (MPI_Aint)below(FEW + 1) * (below(2) ? 1 : 4)
                    : near((uint64_t)(extent->size / extent->unit) - FEW, FEW + 1);
}

/* The tests of a put or get through shared memory. */
static bool is_accepted_directly(const struct window *window, const struct operation *operation) {
    const struct extent *extent = extent_of(&window->extents, operation->target);
    const struct segment segment = {.size = extent->size, .unit = extent->unit};
    const struct datatype *type = valid_flat_type(window, operation);
    return type && reach(&segment, operation, type->flat_size, &(size_t){0}, &(size_t){0});
}

static bool is_huge(const struct operation *operation) {
    return operation->target_count > FEW || operation->origin.count > FEW ||
           operation->result.count > FEW;
}

static struct tally { long operations, generally, directly, faulted; } tallies[KINDS];

/* Returns whether the fast paths agree with the rules. */
static bool try_seed(long seed) {
    enum { RANKS = 4 };
    static const struct window_implementation implementations[] = {{.checks_bounds = false},
                                                                   {.checks_bounds = true}};
    state = hash_mix(1, (uint64_t)seed);
    struct extent extent = random_extent();
    struct window window = {.size = RANKS,
                            .rank = (int)below(RANKS),
                            .implementation = &ONE_OF(implementations),
                            .extents = {.of_ranks = &extent, .are_known = true}};
    struct operation operation = random_operation();
    operation.target = (int)below(RANKS);
    operation.displacement = random_displacement(&extent);
    bool generally = arguments_are_valid(&window, &operation);
    bool directly = is_accepted_directly(&window, &operation);
    *finding = '\0';
    /* Searching a huge layout for overlaps is slow, and proves nothing about one that is refused.
     */
    if (generally || directly || !is_huge(&operation))
        check_operation_arguments(&window, (struct callsite){&state, .call = CALL_Put}, &operation,
                                  true);
    struct tally *tally = &tallies[operation.kind];
    *tally = (struct tally){tally->operations + 1, tally->generally + generally,
                            tally->directly + directly, tally->faulted + (*finding != '\0')};
    if (!*finding || !(generally || directly))
        return true;
    printf("seed %ld: %s accepts an operation of kind %d, but: %s\n", seed,
           generally ? "arguments_are_valid" : "valid_flat_type", operation.kind, finding);
    return false;
}

/* The rules ask the kernel about the buffers of a site's first sound call, which no fast path may
 * take. Every operation here has the same site, so this uses that call up. */
static void make_first_call(void) {
    struct extent extent = {.size = 1, .unit = 1};
    struct window window = {.size = 1,
                            .implementation = &(struct window_implementation){0},
                            .extents = {.of_ranks = &extent, .are_known = true}};
    check_operation_arguments(&window, (struct callsite){&state, .call = CALL_Put},
                              &(struct operation){PUT, .origin = {&state, 1, MPI_BYTE},
                                                  .target_count = 1, .target_type = MPI_BYTE},
                              true);
}

int main(int argc, char **argv) {
    enum { MOST_FAILURES = 10 };
    MPI_Init(&argc, &argv);
    if (argc != 3 || !start_analysis())
        return 2;
    job.options = options_default();
    make_types_and_op();
    make_first_call();
    int failures = 0;
    for (long seed = strtol(argv[1], NULL, 10), end = seed + strtol(argv[2], NULL, 10);
         seed < end && failures < MOST_FAILURES; seed++)
        failures += !try_seed(seed);
    for (const struct tally *tally = tallies; tally < tallies + KINDS; tally++) {
        printf(
            "kind %td: %ld operations, %ld accepted, %ld accepted directly, %ld with a finding\n",
            tally - tallies, tally->operations, tally->generally, tally->directly, tally->faulted);
        if (tally->generally > tally->operations / 20 && tally->directly > tally->operations / 20 &&
            tally->faulted > tally->operations / 5)
            continue;
        puts("each fast path must accept 5% of a kind, and 20% must draw a finding: let the random "
             "operations vary whatever a new rule reads");
        failures++;
    }
    MPI_Finalize();
    return failures > 0;
}
