// cpus: cortex-m55 cortex-a9-neon
// Vectorised loops at every remainder, checked against GCC's scalar code. Nothing past the end may change, and
// the inactive lanes of the last iteration must not affect a result.
#include "check.h"

enum { MOST = 37, ROOM = 56 };

#define KERNEL(name, type, body) \
    PAIRED_FUNCTION(uint32_t, name, (type *restrict out, const type *restrict a, const type *restrict b, int n)) { \
        uint32_t result = 0; \
        body; \
        return result; \
    }
#define EACH for (int i = 0; i < n; i++)

KERNEL(add_bytes, uint8_t, EACH out[i] = a[i] + b[i])
KERNEL(scale_halves, int16_t, EACH out[i] = a[i] * b[i] >> 7)
KERNEL(blend_words, int32_t, EACH if (a[i] > b[i]) out[i] = a[i] ^ i)
KERNEL(sum_plus_one, uint32_t, EACH result += (a[i] | 1) + 1)
KERNEL(dot_halves, int16_t, EACH result += a[i] * b[i])
KERNEL(greatest, uint32_t, EACH result = a[i] + 5 > result ? a[i] + 5 : result)
KERNEL(parity, uint32_t, EACH result ^= out[i] = ~a[i])
KERNEL(backward, uint32_t, EACH out[i] = a[n - 1 - i] * 3)
KERNEL(pairs, uint16_t, for (int i = 0; i < n / 2; i++) out[i] = a[2 * i] - a[2 * i + 1])

#if defined __ARM_FEATURE_MVE && !defined PEER
#include <arm_mve.h>

#define ROUNDS(body) \
    do { \
        mve_pred16_t p = vctp32q(n); \
        body; \
        out += 4, a += 4, b += 4, n -= 4; \
    } while (n > 0)

KERNEL(masked, uint32_t, ROUNDS(vstrwq_p(out, vaddq(vldrwq_z_u32(a, p), vldrwq_z_u32(b, p)), p)))
// These three need the lanes that the mask leaves out.
KERNEL(unmasked_sum, uint32_t, ROUNDS(result += vaddvq(vaddq(vldrwq_z_u32(a, p), 1))))
KERNEL(swapped, uint32_t, ROUNDS(vstrwq_p(out, vrev64q(vldrwq_u32(a)), p)))
KERNEL(last_vector, uint32_t, uint32x4_t last; ROUNDS(vstrwq_p(out, last = vmvnq(vldrwq_z_u32(a, p)), p)); result = last[3])
#else
#define LANES (n ? (n + 3) & ~3 : 4)

KERNEL(masked, uint32_t, EACH out[i] = a[i] + b[i])
KERNEL(unmasked_sum, uint32_t, EACH result += a[i]; result += LANES)
KERNEL(swapped, uint32_t, EACH out[i] = a[i ^ 1])
KERNEL(last_vector, uint32_t, EACH out[i] = ~a[i]; result = n == LANES ? ~a[n - 1] : ~0u)
#endif

#ifndef PEER
static uint32_t first[ROOM], second[ROOM], own[ROOM], theirs[ROOM];

#define COMPARE(name) \
    do { \
        memset(own, 0x5a, sizeof own), memset(theirs, 0x5a, sizeof theirs); \
        CHECK(MINE(name)((void *)own, (void *)first, (void *)second, n) \
              == THEIRS(name)((void *)theirs, (void *)first, (void *)second, n)); \
        CHECK(!memcmp(own, theirs, sizeof own)); \
    } while (0)

int main(void) {
    for (uint32_t i = 0, seed = 1; i < ROOM; i++) {
        first[i] = seed = seed * 1664525 + 1013904223;
        second[i] = seed = seed * 1664525 + 1013904223;
    }
    for (int n = 0; n <= MOST; n++) {
        COMPARE(add_bytes);
        COMPARE(scale_halves);
        COMPARE(blend_words);
        COMPARE(sum_plus_one);
        COMPARE(dot_halves);
        COMPARE(greatest);
        COMPARE(parity);
        COMPARE(backward);
        COMPARE(pairs);
        COMPARE(masked);
        COMPARE(unmasked_sum);
        COMPARE(swapped);
        COMPARE(last_vector);
    }
    return 0;
}
#endif
