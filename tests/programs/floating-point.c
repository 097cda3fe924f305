// cpus: cortex-m0 cortex-m4 cortex-m4-softfp cortex-m7 cortex-a9 arm926 cortex-a53-big mips-little mips-soft
// cflags: -ffp-contract=off -fno-math-errno
// Arithmetic, comparisons and conversions give the same bits as GCC's code, NaN payloads aside.
#include "check.h"

#define WITHIN(low, high, I) (a > (low) && a < (high) ? (I)a : 0)
#define OPERATIONS(X, T, f) \
    X(T, add, a + b) X(T, subtract, a - b) X(T, multiply, a * b) X(T, divide, a / b) \
    X(T, negate, -a) X(T, multiply_add, a * b + a) X(T, multiply_subtract, b - a * a) \
    X(T, constants, a * (T)0.5 + (T)1.1 - 31) \
    X(T, magnitude, __builtin_fabs##f(a)) X(T, copy_sign, __builtin_copysign##f(a, b)) \
    X(T, root, __builtin_sqrt##f(a)) X(T, floor, __builtin_floor##f(a)) \
    X(T, truncate, __builtin_trunc##f(a)) X(T, round, __builtin_round##f(a)) \
    X(T, order, (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a > b) + 16 * (a >= b)) \
    X(T, unordered, __builtin_isunordered(a, b) + 2 * __builtin_islessgreater(a, b) + 4 * !(a < 0)) \
    X(T, classify, !!__builtin_isinf(a) + 2 * !!__builtin_isnormal(a) + 4 * !!__builtin_signbit(a)) \
    X(T, select, a < b ? a : b) X(T, select_unless, !(a >= b) ? b : 3) \
    X(T, to_int8, WITHIN(-128, 127, int8_t)) X(T, to_int32, WITHIN(-2e9, 2e9, int32_t)) \
    X(T, to_uint32, WITHIN(0, 4e9, uint32_t)) X(T, to_int64, WITHIN(-9e18, 9e18, int64_t)) \
    X(T, to_uint64, WITHIN(0, 1.8e19, uint64_t)) \
    X(T, from_int16, (int16_t)n) X(T, from_int32, (int32_t)n) X(T, from_uint32, (uint32_t)n) \
    X(T, from_int64, (int64_t)n) X(T, from_uint64, n) \
    X(T, other_width, (float)(a * 1.000001))
#define ALL(X) OPERATIONS(X, float, f) OPERATIONS(X, double, )

#define DEFINE(T, name, expression) \
    PAIRED_FUNCTION(T, name##_##T, (T a, uint64_t n, T b)) { return expression; } \
    static int agrees_##name##_##T(double a, uint64_t n, double b) { \
        T mine = MINE(name##_##T)(a, n, b), theirs = THEIRS(name##_##T)(a, n, b); \
        return !memcmp(&mine, &theirs, sizeof mine) || (mine != mine && theirs != theirs); \
    }
ALL(DEFINE)

#ifdef PEER
#else
static const double values[] = {
    0.0, -0.0, 1, -1, 0.1, 2.5, -3.5, 100.75, 3e9, -1e18, 1.5e19, 1e-40, 1e-310, 3e38, 1e308,
    __builtin_inf(), -__builtin_inf(), __builtin_nan(""),
};

#define ENTRY(T, name, expression) {#name " " #T, agrees_##name##_##T},
static const struct {
    const char *name;
    int (*agrees)(double, uint64_t, double);
} operations[] = {ALL(ENTRY)};

int main(void) {
    for (size_t op = 0; op < COUNT(operations); op++)
        for (size_t i = 0; i < COUNT(values); i++)
            for (size_t j = 0; j < COUNT(values); j++)
                if (!operations[op].agrees(values[i], EDGES[(i + j) % COUNT(EDGES)], values[j]))
                    fail(100 * i + j, operations[op].name);
}
#endif
