/* Rows that are long enough for the vector loops, at each distance from a cache line. */
#include "support/scenario.h"

#include <string.h>

enum { ROOM = 4400, LINE = 64 };

/* Each row is put, added to itself and fetched. The bytes around it must stay as they are. */
SCENARIO(at_every_alignment) {
    // run: window=none ranks=1
    static unsigned char source[ROOM], fetched[ROOM], expected[ROOM];
    unsigned char *own = NULL;
    for (int i = 0; i < ROOM; i++)
        source[i] = (unsigned char)(i % 101 + 1);
    MPI_Win_allocate_shared(ROOM, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &own, &win);
    MPI_Win_lock_all(0, win);
    for (int at = 0; at < LINE; at++)
        for (int length = 4096; length < 4096 + LINE; length += 7) {
            MPI_Datatype type = MPI_UNSIGNED_CHAR;
            for (int i = 0; i < ROOM; i++) {
                expected[i] = i >= at && i < at + length ? 2 * source[i - at] : 0;
                own[i] = fetched[i] = 0;
            }
            MPI_Win_sync(win);
            MPI_Put(source, length, type, 0, at, length, type, win);
            MPI_Win_flush(0, win);
            MPI_Accumulate(source, length, type, 0, at, length, type, MPI_SUM, win);
            MPI_Win_flush(0, win);
            MPI_Get(fetched + at, length, type, 0, at, length, type, win);
            MPI_Win_flush(0, win);
            CHECK(memcmp(own, expected, ROOM) == 0 && memcmp(fetched, expected, ROOM) == 0);
        }
    MPI_Win_unlock_all(win);
}
