// cpus: cortex-m4 cortex-m55
// cflags: -fno-unroll-loops
// Loops that count their iterations in a register: guarded and not, with early exits, too long for a short
// branch, with calls, and with pointers that outlive them.
#include "check.h"

#define TEN(step) step step step step step step step step step step
#define MIX sum = (sum << 5 | sum >> 27) * 9 + *p;

PAIRED_FUNCTION(uint32_t, guarded, (const uint32_t *p, uint32_t n)) {
    uint32_t sum = 0;
    while (n--) { MIX p++; }
    return sum;
}

PAIRED_FUNCTION(uint32_t, at_least_once, (const uint32_t *p, uint32_t n)) {
    uint32_t sum = 0;
    int left = (int)n - 3;
    do { MIX p++; } while (--left > 0);
    return sum;
}

// With a count of zero, this would iterate 2^32 times without its other exit.
PAIRED_FUNCTION(uint32_t, left_early, (const uint32_t *p, uint32_t n)) {
    uint32_t sum = 0;
    do {
        if (!*p) return ~sum;
        MIX p++;
    } while (--n);
    return sum;
}

PAIRED_FUNCTION(uint32_t, by_fours, (const uint32_t *p, uint32_t n)) {
    uint32_t sum = 0;
    for (const uint32_t *end = p + n; p != end; p++) MIX
    return sum + p[1];
}

PAIRED_FUNCTION(uint32_t, far, (const uint32_t *q, uint32_t n)) {
    uint32_t sum = 0;
    for (const volatile uint32_t *p = q; n; n--) { TEN(TEN(MIX MIX MIX MIX MIX)) }
    return sum;
}

PAIRED_FUNCTION(uint32_t, with_calls, (const uint32_t *p, uint32_t n)) {
    uint32_t sum = 0;
    for (; n; n--) sum += THEIRS(guarded)(p++, 2);
    return sum;
}

#ifndef PEER
int main(void) {
    static const uint32_t words[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 0, 8, 9};
    for (uint32_t n = 0; n < 9; n++) {
        CHECK(MINE(guarded)(words, n) == THEIRS(guarded)(words, n));
        CHECK(MINE(at_least_once)(words, n) == THEIRS(at_least_once)(words, n));
        CHECK(MINE(left_early)(words, n) == THEIRS(left_early)(words, n));
        CHECK(MINE(by_fours)(words, n) == THEIRS(by_fours)(words, n));
        CHECK(MINE(far)(words, n) == THEIRS(far)(words, n));
        CHECK(MINE(with_calls)(words, n) == THEIRS(with_calls)(words, n));
    }
    return 0;
}
#endif
