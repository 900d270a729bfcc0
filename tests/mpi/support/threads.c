#include "support/threads.h"

#include "support/small_stack.h"

#include <pthread.h>
#include <unistd.h>

enum { MAX_THREADS = 16, LINGER_US = 300000 };

struct worker {
    pthread_t id;
    int number;
    void (*body)(int thread);
};

static pthread_barrier_t barrier;

static void *work(void *argument) {
    const struct worker *worker = argument;
    void *guard = stack_limit();
    worker->body(worker->number);
    stack_unlimit(guard);
    return NULL;
}

void run_threads(int count, void (*body)(int thread)) {
    struct worker workers[MAX_THREADS];
    CHECK(count <= MAX_THREADS);
    pthread_barrier_init(&barrier, NULL, (unsigned)count);
    for (int i = 0; i < count; i++) {
        workers[i] = (struct worker){.number = i, .body = body};
        CHECK(pthread_create(&workers[i].id, NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        pthread_join(workers[i].id, NULL);
    pthread_barrier_destroy(&barrier);
}

void meet(void) {
    pthread_barrier_wait(&barrier);
}

void linger(void) {
    usleep(LINGER_US);
}
