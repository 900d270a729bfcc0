#pragma once

#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#define TEST(name) static void name(__attribute__((unused)) void **state)

/* cmocka's assertions work only on the main thread. */
#define REQUIRE(condition)                                                                         \
    ((condition) ? (void)0                                                                         \
                 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* A seed gives the same numbers on every machine, so that a failure can be repeated. */
static inline unsigned random_below(uint64_t *seed, unsigned bound) {
    *seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(*seed >> 33) % bound;
}

static inline pthread_t start_thread(void *(*body)(void *), intptr_t argument) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, (void *)argument) == 0);
    return thread;
}

/* Each thread gets its index. */
static inline void run_threads(int count, void *(*body)(void *)) {
    pthread_t threads[64];
    for (int i = 0; i < count; i++)
        threads[i] = start_thread(body, i);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
