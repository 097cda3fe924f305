// cpus: cortex-m55
// configurations: O2 gnu-as
// A literal pool has to go among predicated vector instructions, at each position within their blocks.
// The branch over it must not be inside a block, which GNU as checks.
#include <arm_mve.h>

#include "check.h"

#define R8(m) m m m m m m m m
#define STEP a = vaddq_m(a, a, b, p); b = veorq_m(b, a, b, p);
#define LONG(n)                                                              \
    NOINLINE uint32_t long_##n(uint32x4_t a, uint32x4_t b, mve_pred16_t p) { \
        scaled *= 1.1f;                                                      \
        __asm__ volatile(".rept " #n "\nnop.w\n.endr" : "+w"(a) :: "memory"); \
        R8(R8(STEP STEP))                                                    \
        return vaddvq(a);                                                    \
    }

volatile float scaled = 1.0f;
LONG(0) LONG(1) LONG(2) LONG(3) LONG(4)

// With its literals this loop is too long for `letp`, though its instructions alone are not.
#define TELL(n) *told = (n) * 1.37;
#define TELL4(n) TELL(n) TELL(n + 1) TELL(n + 2) TELL(n + 3)
#define TELL16(n) TELL4(n) TELL4(n + 4) TELL4(n + 8) TELL4(n + 12)
#define TELL64(n) TELL16(n) TELL16(n + 16) TELL16(n + 32) TELL16(n + 48)
NOINLINE void increment(int32_t *words, int count, volatile double *told) {
    do {
        mve_pred16_t p = vctp32q(count);
        vst1q_p(words, vaddq_x(vld1q_z(words, p), 1, p), p);
        TELL64(1) TELL64(65) TELL64(129) TELL64(193) TELL16(257)
        words += 4, count -= 4;
    } while (count > 0);
}

int main(void) {
    int32_t words[8] = {0};
    double told;
    increment(words, OPAQUE(6), &told);
    CHECK(words[5] == 1 && words[6] == 0 && told == 272 * 1.37);

    uint32_t a = OPAQUE(3), b = OPAQUE(5), idle = a;
    uint32x4_t first = vdupq_n_u32(a), second = vdupq_n_u32(b);
    for (int step = 0; step < 128; step++) a += b, b ^= a;
    __typeof__(long_0) *functions[] = {long_0, long_1, long_2, long_3, long_4};
    for (int index = 0; index < COUNT(functions); index++)
        CHECK(functions[index](first, second, OPAQUE(0x0fff)) == 3 * a + idle);
    CHECK(scaled == 1.1f * 1.1f * 1.1f * 1.1f * 1.1f);
    return 0;
}
