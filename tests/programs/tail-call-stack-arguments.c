// cpus: cortex-m4 cortex-a9 mips-little
// configurations: O2
// Tail calls whose arguments overwrite the caller's incoming stack arguments: permuted, fewer, and so
// many in a row that ordinary calls would overflow it.
#include "check.h"

PAIRED_FUNCTION(uint32_t, digits, (int a, int b, int c, int d, int e, int f, int64_t g)) {
    return a + 10 * (b + 10 * (c + 10 * (d + 10 * (e + 10 * (f + 10 * (g >> 32))))));
}

#ifndef PEER
NOINLINE uint32_t permuted(int a, int b, int c, int d, int e, int f, int64_t g) {
    return THEIRS(digits)(e, f, g >> 32, a, f, e, (int64_t)(b + c + d) << 32);
}

NOINLINE uint32_t fewer(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) {
    return THEIRS(digits)(a, b, c, d, j, i, (int64_t)(e + f + g - h) << 32);
}

uint32_t odd(uint32_t n, int b, int c, int d, uint32_t e, uint32_t f);

NOINLINE uint32_t even(uint32_t n, int b, int c, int d, uint32_t e, uint32_t f) {
    return n ? odd(n - 1, b, c, d, f + 1, e) : e - f;
}

NOINLINE uint32_t odd(uint32_t n, int b, int c, int d, uint32_t e, uint32_t f) {
    return even(n - 1, c, d, b, f, e + 2);
}

int main(void) {
    CHECK(permuted(OPAQUE(1), 2, 3, 4, 5, 6, 7ll << 32) == 9561765);
    CHECK(fewer(OPAQUE(1), 2, 3, 4, 5, 6, 7, 9, 8, 7) == 9874321);
    CHECK(even(OPAQUE(2000000), 0, 0, 0, 0, 0) == -3000000u);
    return 0;
}
#endif
