// cpus: cortex-m0 cortex-m23 cortex-m4 cortex-a9 arm7tdmi
// configurations: O2 Oz
// An operation with a constant at the edge of some encoding gives what it gives with that value in a
// register.
#include "check.h"

#define OPERATIONS(out, x, k)                                                      \
    out[0] = x + k, out[1] = k - x, out[2] = x & k, out[3] = x | k, out[4] = x ^ k, \
    out[5] = x * k, out[6] = x < k, out[7] = x > k ? x : 9, out[8] = x == k,        \
    out[9] = (int32_t)x < (int32_t)k, out[10] = (int32_t)x > (int32_t)k ? 7 : x,    \
    out[11] = ((uint64_t)x + k) >> 32, out[12] = (x * 0x100000001ull - k * 0x100000001ull) >> 32
#define CONSTANTS(m)                                                                             \
    m(1) m(7) m(8) m(255) m(256) m(257) m(510) m(511) m(1020) m(4095) m(4096) m(4097) m(0xffff)  \
    m(0x10000) m(0x10001) m(0x1fe00) m(0x340012) m(0xab00ab) m(0xffffff) m(0x3c3c3c3c)           \
    m(0x7fffffff) m(0x80000000) m(0xf000000f)
#define DEFINE(k)                                                                                \
    static NOINLINE void plain_##k(volatile uint32_t *out, uint32_t x) { OPERATIONS(out, x, k##u); } \
    static NOINLINE void negated_##k(volatile uint32_t *out, uint32_t x) { OPERATIONS(out, x, -k##u); }
#define ROW(k) {k##u, plain_##k}, {-k##u, negated_##k},
CONSTANTS(DEFINE)

static const struct { uint32_t constant; void (*run)(volatile uint32_t *, uint32_t); } CASES[] = {CONSTANTS(ROW)};

int main(void) {
    for (int index = 0; index < COUNT(CASES); index++) {
        uint32_t k = OPAQUE(CASES[index].constant);
        uint32_t inputs[] = {0, k - 1, k, k + 1, -k, ~k, 0x7fffffff, 0x80000000, ~0u, 0x9e3779b9};
        for (int input = 0; input < COUNT(inputs); input++) {
            uint32_t x = inputs[input], found[13], expected[13];
            CASES[index].run(found, x);
            OPERATIONS(expected, x, k);
            CHECK(memcmp(found, expected, sizeof found) == 0);
        }
    }
    return 0;
}
