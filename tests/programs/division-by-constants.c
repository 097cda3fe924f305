// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9
// Division by a constant gives what division by the same number in a variable gives.
#include "check.h"

#define DIVISORS(X, T) \
    X(T, two, 2) X(T, three, 3) X(T, seven, 7) X(T, ten, 10) X(T, fourteen, 14) X(T, power, 64) \
    X(T, prime, 641) X(T, large, 1000000007) X(T, minus_three, -3) X(T, minus_eight, -8) \
    X(T, highest, (1ull << (8 * sizeof(T) - 1)) - 1) X(T, sign_bit, 1ull << (8 * sizeof(T) - 1))
#define ALL(X) \
    DIVISORS(X, uint8_t) DIVISORS(X, int16_t) DIVISORS(X, uint32_t) DIVISORS(X, int32_t) \
    DIVISORS(X, uint64_t) DIVISORS(X, int64_t)

#define DEFINE(T, name, divisor) \
    static NOINLINE T quotient_##name##_##T(T a) { return a / (T)(divisor); } \
    static NOINLINE T remainder_##name##_##T(T a) { return a % (T)(divisor); } \
    static NOINLINE void check_##name##_##T(uint64_t seed) { \
        T by = OPAQUE((T)(divisor)), multiple = (T)seed / by * by; \
        T dividends[] = {seed, multiple, (uint64_t)multiple - 1}; \
        for (size_t i = 0; i < COUNT(dividends); i++) { \
            T a = dividends[i]; \
            CHECK(quotient_##name##_##T(a) == a / by && remainder_##name##_##T(a) == a % by); \
        } \
    }
ALL(DEFINE)

int main(void) {
#define CALL(T, name, divisor) check_##name##_##T(EDGES[i]);
    for (size_t i = 0; i < COUNT(EDGES); i++) { ALL(CALL) }
}
