// What the self-checking programs share.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))
#define COUNT(array) (sizeof(array) / sizeof *(array))
#define CHECK(ok) ((ok) ? (void)0 : fail(__LINE__, #ok))

// A file with a PEER half is compiled twice, by Halfword and by GCC. A function defined as
// MINE(name) then exists in both, and each can call the other's as THEIRS(name).
#ifdef PEER
#define MINE(name) peer_##name
#define THEIRS(name) own_##name
#else
#define MINE(name) own_##name
#define THEIRS(name) peer_##name
#endif
#define PAIRED_FUNCTION(result, name, parameters) \
    result THEIRS(name) parameters;    \
    NOINLINE result MINE(name) parameters

// The value, hidden from the optimiser.
#define OPAQUE(value) ({ volatile __typeof__(value) opaque_ = (value); opaque_; })

static NOINLINE __attribute__((noreturn, unused)) void fail(int line, const char *what) {
    printf("line %d: %s\n", line, what);
    exit(1);
}

// Boundary values for carries, signs and shifts, at every width.
static const uint64_t EDGES[] __attribute__((unused)) = {
    0, 1, 2, 3, 7, 31, 32, 33, 63, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x10000, 1000000007,
    0x7fffffff, 0x80000000, 0xffffffff, 0x100000000, 0x1ffffffff, 0x123456789abcdef0,
    0x7fffffffffffffff, 0x8000000000000000, 0xffffffff00000000, -0x80000000ull, -129ull, -2ull, -1ull,
};
