#include "shared/model/layouts.h"

#include "support/scenario.h"

static void ask_bounds(int count, MPI_Datatype type, MPI_Aint *low, MPI_Aint *high) {
    MPI_Aint lb = 0, extent = 0, true_lb = 0, true_extent = 0;
    MPI_Type_get_extent(type, &lb, &extent);
    MPI_Type_get_true_extent(type, &true_lb, &true_extent);
    const MPI_Aint span = (count - 1) * extent;
    *low = true_lb + (span < 0 ? span : 0);
    *high = true_lb + true_extent + (span > 0 ? span : 0);
}

/* Packs memory in which each byte holds a digit of its own position, in base 256. */
static void pack_positions(int count, MPI_Datatype type, unsigned char digits[2][MAX_BYTES]) {
    static unsigned char positions[2][2 * REACH];
    if (positions[0][1] == 0) {
        for (int i = 0; i < 2 * REACH; i++) {
            positions[0][i] = (unsigned char)i;
            positions[1][i] = (unsigned char)(i / 256);
        }
    }
    for (int digit = 0; digit < 2; digit++) {
        int filled = 0;
        MPI_Pack(&positions[digit][REACH], count, type, digits[digit], MAX_BYTES, &filled,
                 MPI_COMM_SELF);
    }
}

bool map_layout(struct layout *layout, int count, MPI_Datatype type) {
    unsigned char digits[2][MAX_BYTES];
    bool seen[2 * REACH] = {false};
    int size = 0;
    MPI_Type_size(type, &size);
    *layout = (struct layout){type, count, size * count, .low = REACH, .high = -REACH};
    MPI_Aint low = 0, high = 0;
    ask_bounds(count, type, &low, &high);
    if (layout->size > MAX_BYTES || low <= -REACH || high >= REACH)
        return false;
    pack_positions(count, type, digits);
    for (int i = 0; i < layout->size; i++) {
        const int position = digits[0][i] + 256 * digits[1][i], offset = position - REACH;
        CHECK(offset >= low && offset < high);
        layout->offsets[i] = (short)offset;
        layout->low = offset < layout->low ? offset : layout->low;
        layout->high = offset >= layout->high ? offset + 1 : layout->high;
        layout->overlaps |= seen[position];
        seen[position] = true;
    }
    return true;
}

void gather(const struct layout *layout, const unsigned char *buffer, unsigned char *packed) {
    for (int i = 0; i < layout->size; i++)
        packed[i] = buffer[layout->offsets[i]];
}

void scatter(const struct layout *layout, unsigned char *buffer, const unsigned char *packed,
             int size) {
    for (int i = 0; i < size; i++)
        buffer[layout->offsets[i]] = packed[i];
}
