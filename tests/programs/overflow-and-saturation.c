// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9 arm7tdmi cortex-a53-big-thumb mips-big
// Arithmetic that reports overflow, as a value or to a branch, or that saturates, agrees with GCC.
#include "check.h"

#define TYPES(X) X(int8_t) X(uint8_t) X(int16_t) X(uint16_t) X(int32_t) X(uint32_t) X(int64_t) X(uint64_t)
#define IS_SIGNED(T) ((T)-1 < 0)
#define HIGHEST(T) (T)(UINT64_MAX >> (64 - 8 * sizeof(T) + IS_SIGNED(T)))
#define LOWEST(T) (T)~HIGHEST(T)

#ifdef PEER
#define SATURATE(T, op, rises) \
    T r; \
    return !__builtin_##op##_overflow(a, b, &r) ? r : rises ? HIGHEST(T) : LOWEST(T)
#else
#define SATURATE(T, op, rises) \
    typedef T lane __attribute__((ext_vector_type(1))); \
    return __builtin_elementwise_##op##_sat((lane)a, (lane)b)[0]
#endif

#define CHECKED(T, op) \
    PAIRED_FUNCTION(int, op##_flag_##T, (T a, T b, T *r)) { return __builtin_##op##_overflow(a, b, r); } \
    PAIRED_FUNCTION(void, op##_branch_##T, (T a, T b, volatile T *out)) { \
        T r; \
        if (!__builtin_##op##_overflow(a, b, &r)) *out = r; \
    }
#define DEFINE(T) \
    CHECKED(T, add) CHECKED(T, sub) CHECKED(T, mul) \
    PAIRED_FUNCTION(T, add_saturating_##T, (T a, T b)) { SATURATE(T, add, b > 0); } \
    PAIRED_FUNCTION(T, sub_saturating_##T, (T a, T b)) { SATURATE(T, sub, b < 0); }
TYPES(DEFINE)

#ifndef PEER
#define COMPARE(T, op) \
    CHECK(MINE(op##_flag_##T)(a, b, &mine) == THEIRS(op##_flag_##T)(a, b, &theirs)); \
    CHECK(mine == theirs); \
    mine = theirs = 99; \
    MINE(op##_branch_##T)(a, b, &mine); \
    THEIRS(op##_branch_##T)(a, b, &theirs); \
    CHECK(mine == theirs);
#define COMPARE_ALL(T) \
    { \
        T a = EDGES[i], b = EDGES[j], mine, theirs; \
        COMPARE(T, add) COMPARE(T, sub) COMPARE(T, mul) \
        CHECK(MINE(add_saturating_##T)(a, b) == THEIRS(add_saturating_##T)(a, b)); \
        CHECK(MINE(sub_saturating_##T)(a, b) == THEIRS(sub_saturating_##T)(a, b)); \
    }

int main(void) {
    for (size_t i = 0; i < COUNT(EDGES); i++)
        for (size_t j = 0; j < COUNT(EDGES); j++) { TYPES(COMPARE_ALL) }
}
#endif
