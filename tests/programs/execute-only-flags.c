// cpus: cortex-m0 cortex-m23
// configurations: O2 Oz gnu-as
// cflags: -mexecute-only
// Without literals, Armv6-M materialises every constant with instructions that set the flags. Here constants
// are materialised while the flags hold a condition or a carry.
#include "check.h"

NOINLINE void two_choices(int *out, int a, int b, int c, int d) {
    out[0] = a < b ? 1 : c;
    out[1] = a < b ? 2 : d;
}

NOINLINE uint32_t late_test(volatile uint32_t *out, uint32_t a, uint32_t b) {
    uint32_t sum = a + b;
    out[0] = sum;
    out[1] = 0x12345678;
    return sum < a ? b : 5;
}

int main(void) {
    for (int a = 0; a < 3; a++) {
        int out[2];
        two_choices(out, OPAQUE(a), OPAQUE(1), OPAQUE(30), OPAQUE(40));
        CHECK(out[0] + out[1] == (a ? 70 : 3));
        uint32_t words[2];
        CHECK(late_test(words, OPAQUE(a), OPAQUE(-2u)) == (a == 2 ? -2u : 5));
        CHECK(words[1] == 0x12345678);
    }
    return 0;
}
