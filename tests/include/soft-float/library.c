// The floating-point functions of libgcc and libm for soft-float callers. GCC compiles this for the
// FPU; floats are passed and returned as integers, as in the soft-float ABI.
#include <math.h>
#include <stdint.h>

#define ROUTINES(mode, suffix, type, bits)                                                          \
    static type mode##_of(bits x) { return (union { bits from; type to; }){x}.to; }                 \
    static bits of_##mode(type x) { return (union { type from; bits to; }){x}.to; }                 \
    BINARY(__add##mode##3, mode, bits, a + b) BINARY(__sub##mode##3, mode, bits, a - b)             \
    BINARY(__mul##mode##3, mode, bits, a * b) BINARY(__div##mode##3, mode, bits, a / b)             \
    COMPARE(__eq##mode##2, mode, bits, 1) COMPARE(__ne##mode##2, mode, bits, 1)                     \
    COMPARE(__lt##mode##2, mode, bits, 1) COMPARE(__le##mode##2, mode, bits, 1)                     \
    COMPARE(__gt##mode##2, mode, bits, -1) COMPARE(__ge##mode##2, mode, bits, -1)                   \
    int soft___unord##mode##2(bits x, bits y) { return isunordered(mode##_of(x), mode##_of(y)); }   \
    CONVERT(__fix##mode##si, __floatsi##mode, mode, bits, int32_t)                                  \
    CONVERT(__fix##mode##di, __floatdi##mode, mode, bits, int64_t)                                  \
    CONVERT(__fixuns##mode##si, __floatunsi##mode, mode, bits, uint32_t)                            \
    CONVERT(__fixuns##mode##di, __floatundi##mode, mode, bits, uint64_t)                            \
    UNARY(sqrt##suffix, mode, bits) UNARY(floor##suffix, mode, bits) UNARY(ceil##suffix, mode, bits) \
    UNARY(trunc##suffix, mode, bits) UNARY(round##suffix, mode, bits) UNARY(rint##suffix, mode, bits) \
    BINARY(fmin##suffix, mode, bits, fmin##suffix(a, b)) BINARY(fmax##suffix, mode, bits, fmax##suffix(a, b)) \
    BINARY(fmod##suffix, mode, bits, fmod##suffix(a, b))                                            \
    bits soft_fma##suffix(bits x, bits y, bits z) {                                                 \
        return of_##mode(fma##suffix(mode##_of(x), mode##_of(y), mode##_of(z)));                    \
    }

#define UNARY(name, mode, bits) \
    bits soft_##name(bits x) { return of_##mode(name(mode##_of(x))); }
#define BINARY(name, mode, bits, result)                 \
    bits soft_##name(bits x, bits y) {                   \
        __auto_type a = mode##_of(x);                    \
        __auto_type b = mode##_of(y);                    \
        return of_##mode(result);                        \
    }
#define COMPARE(name, mode, bits, unordered)                     \
    int soft_##name(bits x, bits y) {                            \
        __auto_type a = mode##_of(x);                            \
        __auto_type b = mode##_of(y);                            \
        return a < b ? -1 : a > b ? 1 : a == b ? 0 : unordered;  \
    }
#define CONVERT(to_integer, from_integer, mode, bits, integer)   \
    integer soft_##to_integer(bits x) { return mode##_of(x); }   \
    bits soft_##from_integer(integer x) { return of_##mode(x); }

ROUTINES(sf, f, float, uint32_t)
ROUTINES(df, , double, uint64_t)

uint64_t soft___extendsfdf2(uint32_t x) { return of_df(sf_of(x)); }
uint32_t soft___truncdfsf2(uint64_t x) { return of_sf(df_of(x)); }
