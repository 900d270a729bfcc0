#include "shared/model/library_faults.h"

#include <string.h>

static bool has_longer_destination(const struct operation *o) {
    return o->remote.size != o->source.layout.size || o->remote.size != o->result.layout.size;
}

#ifdef OPEN_MPI
enum { IS_VERSION_5 = OMPI_MAJOR_VERSION >= 5 };

static bool is_faulty(const struct operation *o, bool across_hosts) {
    const int size = size_of(o->element);
    const bool mistakes_sign =
        o->op <= MIN &&
        (o->base == MPI_UNSIGNED_LONG || o->base == MPI_OFFSET ||
         (IS_VERSION_5 && across_hosts && o->element->first.format == UNSIGNED && size >= 4));
    const bool saturates = o->op == SUM && size <= 2;
    const bool crashes = o->call == COMPARE_AND_SWAP && size == 8;
    const bool misplaces_pairs = o->call > GET && o->element->group == PAIR;
    const bool overruns = across_hosts && o->call > GET && o->remote.type != o->base;
    const bool drops_op =
        IS_VERSION_5 && across_hosts && o->call > GET && o->op >= LAND && o->op <= BXOR;
    const bool misplaces_result = IS_VERSION_5 && across_hosts && o->call == GET_ACCUMULATE &&
                                  o->result.layout.type != o->base;
    return mistakes_sign || saturates || crashes || misplaces_pairs || overruns || drops_op ||
           misplaces_result;
}

/* Version 5 rounds a stride in bytes down to a multiple of a complex number's size. */
bool library_can_nest(const struct element *element) {
    return !IS_VERSION_5 || element->group != COMPLEX;
}

/* The pt2pt component hangs after assertions, and in an unlock while other targets are locked. On
 * one host version 5 uses the sm component, which hangs after assertions too. */
void avoid_library_hangs(struct plan *plan, bool across_hosts) {
    if (across_hosts)
        plan->with_several_locks = plan->with_assertions = false;
    if (IS_VERSION_5)
        plan->with_assertions = false;
}
#else
#ifdef I_MPI_NUMVERSION
enum { IS_INTEL_MPI = true };
#else
enum { IS_INTEL_MPI = false };
#endif
#if defined(MPI_ABI_VERSION) || defined(I_MPI_NUMVERSION)
enum { IS_MPICH_4_0 = false };
#else
enum { IS_MPICH_4_0 = MPICH_NUMVERSION / 100000 == 400 };
#endif

static bool is_faulty(const struct operation *o, bool across_hosts) {
    (void)across_hosts;
    const bool mistakes_sign = o->op <= MIN && o->element->first.format == UNSIGNED;
    const bool refuses_kind = o->call >= FETCH_AND_OP && strncmp(o->element->name, "f90", 3) == 0;
    const bool trips_on_lower_bound =
        o->remote.low != 0 || o->source.layout.low != 0 || o->result.layout.low != 0;
    const bool tears_pair = !IS_MPICH_4_0 && o->call == FETCH_AND_OP && o->element->group == PAIR;
    const bool refuses_logical =
        MPI_VERSION >= 5 && o->call == COMPARE_AND_SWAP && o->base == MPI_LOGICAL;
    const bool refuses_result = MPI_VERSION < 4 && o->call == GET_ACCUMULATE && o->with_request;
    const bool has_derived = o->remote.type != o->base || o->source.layout.type != o->base ||
                             o->result.layout.type != o->base;
    const bool misplaces_pairs = (MPI_VERSION < 4 || IS_INTEL_MPI) && o->call > GET &&
                                 o->element->group == PAIR && has_derived;
    return misplaces_pairs || refuses_result || mistakes_sign || refuses_kind ||
           trips_on_lower_bound || tears_pair || refuses_logical;
}

bool library_can_nest(const struct element *element) {
    (void)element;
    return true;
}

/* After a lock with MPI_MODE_NOCHECK, an exclusive one is never granted. */
void avoid_library_hangs(struct plan *plan, bool across_hosts) {
    (void)across_hosts;
    plan->with_assertions &= plan->epoch != SHARED_LOCK;
}
#endif

bool library_can_do(const struct operation *o, bool across_hosts) {
    return !has_longer_destination(o) && !is_faulty(o, across_hosts);
}
