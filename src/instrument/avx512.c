/* Finds AVX-512 instructions, which the engine cannot run. A part of the decoder's module. */
#include "instrument/decoder.h"
#include "util/compiler.h"

#include <string.h>
#include <unwind.h>

EXPORTED decoder_opener rmaguard_open_decoder;
EXPORTED avx512_finder rmaguard_has_avx512;

static instruction_reader *read_instruction;

static bool may_be_cpuid(const uint8_t *bytes) {
    return bytes[1] == 0xa2;
}

/* Those bytes may lie inside another instruction, so their function is decoded up to them. */
static bool has_instruction(const uint8_t *code, size_t size, uint8_t first_byte,
                            bool (*may_be)(const uint8_t *bytes)) {
    uint64_t function = 0;
    struct instruction reached = {0};
    for (const uint8_t *at = code, *end = code + size - EVEX_SIZE;
         at < end && (at = memchr(at, first_byte, (size_t)(end - at))); at++) {
        const uint64_t start =
            may_be(at) ? (uintptr_t)_Unwind_FindEnclosingFunction((void *)(at + 1)) : 0;
        if (!start)
            continue;
        if (start != function)
            reached.next = function = start;
        while (reached.next < (uintptr_t)at && read_instruction(reached.next, &reached))
            continue;
        if (reached.next == (uintptr_t)at)
            return true;
    }
    return false;
}

/* Code that asks with cpuid, as Open MPI's reductions do, is told by Valgrind that there is none.
 */
bool rmaguard_has_avx512(const uint8_t *code, size_t size) {
    if (!read_instruction && !(read_instruction = rmaguard_open_decoder()))
        return false;
    return has_instruction(code, size, EVEX_FIRST_BYTE, may_be_evex) &&
           !has_instruction(code, size, 0x0f, may_be_cpuid);
}
