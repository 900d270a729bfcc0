#include "report/limits.h"

#include "report/coverage.h"

void limit_reached(enum limit limit) {
    static const char *const reasons[] = {
#define X(name, bound, before, after) before " " #bound " " after,
        LIMITS(X)
#undef X
    };
    coverage_gap(reasons[limit]);
}
