// cpus: cortex-m0 cortex-m3 arm7tdmi arm7tdmi-thumb
// The conversions of halves that an object defines for itself agree with libgcc's.
#include "check.h"

uint32_t __gnu_h2f_ieee(uint16_t half);
uint16_t __gnu_f2h_ieee(uint32_t single);

static NOINLINE uint32_t widen(uint16_t bits) {
    union { uint16_t bits; _Float16 value; } half = {bits};
    return (union { float value; uint32_t bits; }){half.value}.bits;
}

static NOINLINE uint16_t narrow(uint32_t bits) {
    union { uint32_t bits; float value; } single = {bits};
    return (union { _Float16 value; uint16_t bits; }){single.value}.bits;
}

int main(void) {
    for (uint32_t half = 0; half < 0x10000; half++) CHECK(widen(half) == __gnu_h2f_ieee(half));
    // Every sign and exponent, with ties and their neighbours at each position of the fraction.
    for (uint32_t high = 0; high < 0x200; high++)
        for (unsigned bit = 0; bit <= 23; bit++)
            for (uint32_t multiple = 1; multiple <= 3; multiple += 2)
                for (int step = -1; step <= 1; step++) {
                    uint32_t single = high << 23 | ((multiple << bit) + step & 0x7fffff);
                    CHECK(narrow(single) == __gnu_f2h_ieee(single));
                }
    return 0;
}
