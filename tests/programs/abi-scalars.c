// cpus: cortex-m0 cortex-m4 cortex-m4-softfp cortex-m7 cortex-a9 arm926 cortex-a53-big mips-little mips-soft
// Scalars pass to and from GCC's code in both directions: register pairs, back-filled float
// registers, the overflow to the stack, and narrow integers that have to be extended.
#include "check.h"

PAIRED_FUNCTION(int64_t, pairs, (int a, int64_t b, int c, int64_t d, int8_t e, uint16_t f)) {
    CHECK(a == 1 && b == 0x200000003 && c == 4 && d == -5 && e == -6 && f == 0xfff7);
    return b * d;
}

PAIRED_FUNCTION(float, back_filled, (float a, double b, float c, int d, double e, float f)) {
    CHECK(a == 1 && b == 2.1 && c == 3 && d == 4 && e == 5.1 && f == 6);
    return c + f;
}

PAIRED_FUNCTION(double, crowded, (float a, double b, double c, double d, double e, double f, double g, double h,
                       double i, float j, int k, float l, double m)) {
    CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7 && h == 8);
    CHECK(i == 9 && j == 10 && k == 11 && l == 12 && m == 13);
    return i / h;
}

PAIRED_FUNCTION(int8_t, narrow, (uint8_t a, int16_t b, _Bool c)) { return a + b + c; }

PAIRED_FUNCTION(int, rotated, (int a, int b, int c, int d, int e, int f, int turns)) {
    if (turns == 0) return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f;
    return THEIRS(rotated)(f, a, b, c, d, e, turns - 1);
}

PAIRED_FUNCTION(void, call_other_half, (void)) {
    CHECK(THEIRS(pairs)(1, 0x200000003, 4, -5, -6, 0xfff7) == -0xa0000000f);
    CHECK(THEIRS(back_filled)(1, 2.1, 3, 4, 5.1, 6) == 9);
    CHECK(THEIRS(crowded)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13) == 1.125);
    CHECK(THEIRS(narrow)(OPAQUE(0x1f0), OPAQUE(0x1fffe), OPAQUE(2)) == -17);
    CHECK(THEIRS(rotated)(1, 2, 3, 4, 5, 6, 4) == 345612);
}

#ifdef PEER
#else
int main(void) {
    MINE(call_other_half)();
    THEIRS(call_other_half)();
}
#endif
