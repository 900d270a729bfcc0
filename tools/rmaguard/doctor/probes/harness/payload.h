/* Data that tell who wrote them and when, so that stale, torn or misplaced bytes show. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* No byte of a payload is zero. */
void payload_fill(unsigned char *bytes, size_t length, int writer, uint64_t round);

/* Fails the probe unless the bytes are those. `what` names them, as "a message" does. */
void payload_check(const unsigned char *bytes, size_t length, int writer, uint64_t round,
                   const char *what);
