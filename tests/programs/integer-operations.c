// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9 arm926 arm7tdmi-thumb cortex-m23 mips-little
// Each integer operation at each width gives what GCC's code gives, on pairs of edge values.
#include "check.h"

#define BITS(T) (8 * sizeof(T))
#define AMOUNT(T) ((unsigned)b % BITS(T))
#define DIVISIBLE(T) (b != 0 && !((T)-1 < 0 && b == (T)-1))
#define OPERATIONS(X, T, U) \
    X(T, add, (U)a + (U)b) \
    X(T, subtract, (U)a - (U)b) \
    X(T, multiply, 1u * (U)a * (U)b) \
    X(T, quotient, DIVISIBLE(T) ? a / b : 0) \
    X(T, remainder, DIVISIBLE(T) ? a % b : 0) \
    X(T, logic, (a & ~b) ^ (a | 0x5a)) \
    X(T, left, 1u * (U)a << AMOUNT(T)) \
    X(T, right, a >> AMOUNT(T)) \
    X(T, fixed_shifts, (a >> 3) ^ (U)b << (BITS(T) - 7) ^ (b >> (BITS(T) / 2 + 1))) \
    X(T, rotate, 1u * (U)a << AMOUNT(T) | (U)a >> (-AMOUNT(T) % BITS(T))) \
    X(T, funnel, 1u * (U)a << 5 | (U)b >> (BITS(T) - 5)) \
    X(T, order, (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > 100) + 16 * (b < 0)) \
    X(T, minimum, a < b ? a : b) \
    X(T, distance, a > b ? (U)a - (U)b : (U)b - (U)a) \
    X(T, magnitude, a < 0 ? -(U)a : (U)a) \
    X(T, clamp, a > 100 ? 100 : a < 5 ? 5 : a)
#define SIGNED_AND_NOT(X, bits) \
    OPERATIONS(X, int##bits##_t, uint##bits##_t) OPERATIONS(X, uint##bits##_t, uint##bits##_t)
#define ALL(X) \
    SIGNED_AND_NOT(X, 8) SIGNED_AND_NOT(X, 16) SIGNED_AND_NOT(X, 32) SIGNED_AND_NOT(X, 64) \
    X(uint32_t, leading_zeros, a ? __builtin_clz(a) : 32) \
    X(uint64_t, leading_zeros, a ? __builtin_clzll(a) : 64) \
    X(uint32_t, trailing_zeros, a ? __builtin_ctz(a) : 32) \
    X(uint64_t, trailing_zeros, a ? __builtin_ctzll(a) : 64) \
    X(uint32_t, ones, __builtin_popcount(a) + 64 * __builtin_parity(b)) \
    X(uint64_t, ones, __builtin_popcountll(a) + 128 * __builtin_parityll(b)) \
    X(uint16_t, swap, __builtin_bswap16(a)) \
    X(uint32_t, swap, __builtin_bswap32(a)) \
    X(uint64_t, swap, __builtin_bswap64(a)) \
    X(uint32_t, high_product, (uint64_t)a * b >> 32) \
    X(int32_t, high_product, (int64_t)a * b >> 32) \
    X(uint64_t, accumulate, a + (uint64_t)(uint32_t)b * (uint32_t)(b >> 32)) \
    X(int64_t, accumulate, (uint64_t)a + (int64_t)(int32_t)b * (int32_t)(b >> 32)) \
    X(int32_t, half_product, (int16_t)a * (b >> 16))

#define DEFINE(T, name, expression) \
    PAIRED_FUNCTION(T, name##_##T, (T a, T b)) { return expression; } \
    static int agrees_##name##_##T(uint64_t a, uint64_t b) { \
        return (int64_t)MINE(name##_##T)(a, b) == (int64_t)THEIRS(name##_##T)(a, b); \
    }
ALL(DEFINE)

#ifdef PEER
#else
#define ENTRY(T, name, expression) {#name " " #T, agrees_##name##_##T},
static const struct {
    const char *name;
    int (*agrees)(uint64_t, uint64_t);
} operations[] = {ALL(ENTRY)};

int main(void) {
    for (size_t op = 0; op < COUNT(operations); op++)
        for (size_t i = 0; i < COUNT(EDGES); i++)
            for (size_t j = 0; j < COUNT(EDGES); j++)
                if (!operations[op].agrees(EDGES[i], EDGES[j])) fail(100 * i + j, operations[op].name);
}
#endif
