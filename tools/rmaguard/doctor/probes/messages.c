/* Many nonblocking messages at once, which fills a transport's queues and makes it reuse cells. */
#include "harness/payload.h"
#include "harness/probe.h"
#include "probes.h"

#include <inttypes.h>
#include <stdlib.h>

/* Around the usual limits of inline, eager and fragmented protocols. */
static const int lengths[] = {0, 1, 8, 23, 64, 65, 250, 1000, 4096, 4097, 8200, 33000, 70001};
enum { IN_FLIGHT = 96, LONGEST = 300007, TAG = 1 };

struct traffic {
    int from, to;
    uint64_t first; /* the number of its first message */
    unsigned char *sent[IN_FLIGHT], *received[IN_FLIGHT];
    MPI_Request requests[2 * IN_FLIGHT]; /* the receives, then the sends */
};

static int length_of(uint64_t number) {
    return number % (IN_FLIGHT + 1) == 0 ? LONGEST : lengths[number * 5 % COUNT_OF(lengths)];
}

/* All have one tag, so they must also arrive in order. The spare byte shows an overrun. */
static void receive(struct traffic *traffic, int first, int end) {
    for (int i = first; i < end; i++) {
        int length = length_of(traffic->first + (uint64_t)i);
        traffic->received[i] = aligned_zeroes((size_t)length + 1);
        CALL(Irecv, traffic->received[i], length, MPI_BYTE, traffic->from, TAG, MPI_COMM_WORLD,
             &traffic->requests[i]);
    }
}

static void send_all(struct traffic *traffic) {
    for (int i = 0; i < IN_FLIGHT; i++) {
        uint64_t number = traffic->first + (uint64_t)i;
        int length = length_of(number);
        traffic->sent[i] = aligned_zeroes((size_t)length + 1);
        payload_fill(traffic->sent[i], (size_t)length, world.rank, number);
        CALL(Isend, traffic->sent[i], length, MPI_BYTE, traffic->to, TAG, MPI_COMM_WORLD,
             &traffic->requests[IN_FLIGHT + i]);
    }
}

static void check(const struct traffic *traffic, int index, const MPI_Status *status) {
    uint64_t number = traffic->first + (uint64_t)index;
    int length = length_of(number);
    int count = 0;
    CALL(Get_count, status, MPI_BYTE, &count);
    if (count != length)
        fail("rank %d received %d bytes from rank %d, which sent %d", world.rank, count,
             traffic->from, length);
    payload_check(traffic->received[index], (size_t)length, traffic->from, number, "a message");
    if (traffic->received[index][length] != 0)
        fail("a receive of %d bytes on rank %d wrote past its buffer", length, world.rank);
}

static void exchange(uint64_t round) {
    /* Every other round is with the neighbours, who mostly share a host. */
    int distance = round % 2 ? 1 : 1 + (int)(round / 2 % (uint64_t)(world.size - 1));
    struct traffic traffic = {.from = (world.rank + world.size - distance) % world.size,
                              .to = (world.rank + distance) % world.size,
                              .first = round * IN_FLIGHT};
    /* Half of the messages find their receive posted, and half tend to come unexpected. */
    receive(&traffic, 0, IN_FLIGHT / 2);
    send_all(&traffic);
    let_others_run();
    receive(&traffic, IN_FLIGHT / 2, IN_FLIGHT);
    for (int left = 2 * IN_FLIGHT; left > 0; left--) {
        int index = 0;
        MPI_Status status;
        CALL(Waitany, 2 * IN_FLIGHT, traffic.requests, &index, &status);
        if (index < IN_FLIGHT)
            check(&traffic, index, &status);
    }
    for (int i = 0; i < IN_FLIGHT; i++) {
        free(traffic.sent[i]);
        free(traffic.received[i]);
    }
}

void probe_messages(void) {
    struct batches batches = {0};
    while (next_batch(&batches))
        for (uint64_t round = batches.first; round < batches.end; round++)
            exchange(round);
    pass("%" PRIu64 " messages of 0 to %d bytes arrived whole and in order",
         (batches.end - 1) * IN_FLIGHT * (uint64_t)world.size, LONGEST);
}
