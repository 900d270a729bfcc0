#include "model/derived.h"

#include <stdlib.h>

/* The arguments that a type was built with. */
struct contents {
    int combiner;
    MPI_Count integer_count, address_count, large_count, type_count;
    int *integers;
    MPI_Aint *addresses;
    MPI_Count *larges;
    MPI_Datatype *types;
};

/* Where there is a large-count form it must be used: the other fails on types built with one. */
static int read_envelope(MPI_Datatype type, struct contents *contents) {
    if (library.Type_get_envelope_c)
        return library.Type_get_envelope_c(type, &contents->integer_count, &contents->address_count,
                                           &contents->large_count, &contents->type_count,
                                           &contents->combiner);
    int counts[3] = {0};
    int error =
        library.Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &contents->combiner);
    contents->integer_count = counts[0];
    contents->address_count = counts[1];
    contents->type_count = counts[2];
    return error;
}

static int read_contents(MPI_Datatype type, struct contents *contents) {
    contents->integers = calloc((size_t)contents->integer_count + 1, sizeof(int));
    contents->addresses = calloc((size_t)contents->address_count + 1, sizeof(MPI_Aint));
    contents->larges = calloc((size_t)contents->large_count + 1, sizeof(MPI_Count));
    contents->types = calloc((size_t)contents->type_count + 1, sizeof(MPI_Datatype));
    if (!contents->integers || !contents->addresses || !contents->larges || !contents->types)
        return MPI_ERR_NO_MEM;
    if (library.Type_get_contents_c)
        return library.Type_get_contents_c(type, contents->integer_count, contents->address_count,
                                           contents->large_count, contents->type_count,
                                           contents->integers, contents->addresses,
                                           contents->larges, contents->types);
    return library.Type_get_contents(type, (int)contents->integer_count,
                                     (int)contents->address_count, (int)contents->type_count,
                                     contents->integers, contents->addresses, contents->types);
}

static void free_contents(struct contents *contents) {
    free(contents->integers);
    free(contents->addresses);
    free(contents->larges);
    free(contents->types);
}

static bool is_basic(int combiner) {
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_INTEGER ||
           combiner == MPI_COMBINER_F90_REAL || combiner == MPI_COMBINER_F90_COMPLEX;
}

/* Of a struct. */
static MPI_Count member_length(const struct contents *parent, MPI_Count member) {
    return parent->large_count ? parent->larges[1 + member] : parent->integers[1 + member];
}

static MPI_Count member_offset(const struct contents *parent, MPI_Count member) {
    return parent->large_count ? parent->larges[1 + parent->type_count + member]
                               : parent->addresses[member];
}

static bool adds_data(const struct contents *parent, MPI_Count child) {
    if (parent->combiner == MPI_COMBINER_STRUCT && member_length(parent, child) == 0)
        return false;
    MPI_Count size = 0;
    library.Type_size_x(parent->types[child], &size);
    return size > 0;
}

static void release(MPI_Datatype type) {
    struct contents envelope = {0};
    if (!predefined_find(type) && read_envelope(type, &envelope) == MPI_SUCCESS &&
        !is_basic(envelope.combiner))
        library.Type_free(&type);
}

static void add_basic(struct composition *composition, struct predefined basic) {
    composition->mixed |= composition->basic.type && composition->basic.type != basic.type;
    composition->basic = basic;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the library goes to commit the type */
static int add_type(struct composition *composition, MPI_Datatype type) {
    const struct predefined *known = predefined_find(type);
    struct contents contents = {.combiner = MPI_COMBINER_NAMED};
    if (!known && read_envelope(type, &contents) != MPI_SUCCESS)
        return MPI_ERR_TYPE;
    if (is_basic(contents.combiner)) {
        add_basic(composition, known ? *known : predefined_describe(type, contents.combiner));
        return MPI_SUCCESS;
    }
    composition->is_run &=
        contents.combiner == MPI_COMBINER_CONTIGUOUS || contents.combiner == MPI_COMBINER_DUP;
    int error = read_contents(type, &contents);
    for (MPI_Count i = 0, count = error ? 0 : contents.type_count; i < count; i++) {
        if (!error && adds_data(&contents, i))
            error = add_type(composition, contents.types[i]);
        release(contents.types[i]);
    }
    free_contents(&contents);
    return error;
}

int composition_of(MPI_Datatype type, struct composition *composition) {
    *composition = (struct composition){.is_run = true};
    return add_type(composition, type);
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
static struct span tight_span(const struct contents *parent, MPI_Count child,
                              const struct shape *loose) {
    struct shape reported = {0};
    shape_of(parent->types[child], &reported);
    struct shape tight = reported;
    shape_tighten(parent->types[child], &tight);
    struct span span = {.unit = 1};
    if (parent->combiner == MPI_COMBINER_STRUCT) {
        span.displacement = member_offset(parent, child);
        span_measure(&span, &tight, member_length(parent, child));
    } else { /* Any other type only repeats its child, and shrinks at each end as that does. */
        span.first = loose->true_lb + (tight.true_lb - reported.true_lb);
        span.end = span.first + loose->true_extent - (reported.true_extent - tight.true_extent);
    }
    return span;
}

/* NOLINTNEXTLINE(misc-no-recursion): as above */
void shape_tighten(MPI_Datatype type, struct shape *shape) {
    struct contents contents = {0};
    if (read_envelope(type, &contents) != MPI_SUCCESS || is_basic(contents.combiner))
        return;
    struct span whole = {.first = INT64_MAX, .end = INT64_MIN};
    MPI_Count count = read_contents(type, &contents) == MPI_SUCCESS ? contents.type_count : 0;
    for (MPI_Count i = 0; i < count; i++) {
        struct span part = adds_data(&contents, i) ? tight_span(&contents, i, shape) : whole;
        whole.overflows |= part.overflows;
        whole.first = part.first < whole.first ? part.first : whole.first;
        whole.end = part.end > whole.end ? part.end : whole.end;
        release(contents.types[i]);
    }
    free_contents(&contents);
    if (!whole.overflows && whole.first < whole.end) {
        shape->true_lb = whole.first;
        shape->true_extent = whole.end - whole.first;
    }
}
