// Expressions in `a`, `b` and `c` whose source has no branch. EXPRESSIONS(X) expands to
// X(name, type, expression) for each.
#include <stdint.h>

#define MASK(type, condition) (-(type)(condition))
#define OVERFLOWS(operation, type) ({ type result; __builtin_##operation##_overflow(a, b, &result); })

// The 0 or 1 of a condition, and its mask.
#define VALUES(X, name, type, condition)     \
    X(name##_value, type, condition)         \
    X(name##_mask, type, MASK(type, condition))

// Further uses of a condition, on unsigned types so that sums wrap.
#define USES(X, name, type, condition)                       \
    X(name##_add, type, c + (condition))                     \
    X(name##_subtract, type, c - (condition))                \
    X(name##_offset, type, 300 + (condition))                \
    X(name##_and, type, c & MASK(type, condition))           \
    X(name##_clear, type, c & ~MASK(type, condition))        \
    X(name##_or, type, c | MASK(type, condition))            \
    X(name##_xor, type, c ^ (0xa3 & MASK(type, condition)))  \
    X(name##_reduce, type, c - (77 & MASK(type, condition)))

#define ORDERINGS(X, name, type)     \
    VALUES(X, name##_lt, type, a < b) \
    VALUES(X, name##_le, type, a <= b) \
    VALUES(X, name##_gt, type, a > b) \
    VALUES(X, name##_ge, type, a >= b) \
    VALUES(X, name##_lt_constant, type, a < 33) \
    VALUES(X, name##_gt_constant, type, a > (type)-129) \
    X(name##_add_overflow, type, OVERFLOWS(add, type)) \
    X(name##_sub_overflow, type, OVERFLOWS(sub, type))

#define EXPRESSIONS(X)                                                        \
    ORDERINGS(X, u8, uint8_t)                                                 \
    ORDERINGS(X, i16, int16_t)                                                \
    ORDERINGS(X, u32, uint32_t)                                               \
    ORDERINGS(X, i32, int32_t)                                                \
    ORDERINGS(X, u64, uint64_t)                                               \
    ORDERINGS(X, i64, int64_t)                                                \
    VALUES(X, u32_eq, uint32_t, a == b)                                       \
    VALUES(X, u32_ne, uint32_t, a != 0xffff)                                  \
    VALUES(X, u64_eq, uint64_t, a == b)                                       \
    VALUES(X, i32_positive, int32_t, a > 0)                                   \
    VALUES(X, i32_non_negative, int32_t, a >= 0)                              \
    USES(X, below, uint32_t, a < b)                                           \
    USES(X, not_below, uint32_t, a >= b)                                      \
    USES(X, not_less, uint32_t, (int32_t)a >= (int32_t)b)                     \
    USES(X, equal, uint32_t, a == b)                                          \
    USES(X, bit, uint32_t, a >> 5 & 1)                                        \
    USES(X, carry, uint32_t, a + b < a)                                       \
    USES(X, narrow, uint8_t, a != b)                                          \
    USES(X, wide, uint64_t, a >= b)                                           \
    X(set_bits, uint32_t, c | (15 & MASK(uint32_t, a < b)))                   \
    X(clear_bits, uint32_t, c & ~(6 & MASK(uint32_t, a < b)))                 \
    X(negate, uint32_t, (c ^ MASK(uint32_t, a < b)) - MASK(uint32_t, a < b))  \
    X(scaled, uint32_t, 6145 & MASK(uint32_t, a >> (b & 31) & 1))             \
    X(blend, uint32_t, (b & MASK(uint32_t, a & 1)) | (c & ~MASK(uint32_t, a & 1))) \
    X(three_way, int32_t, (a > b) - (a < b))                                  \
    X(saturate, uint32_t, (a + b) | MASK(uint32_t, a + b < a))                \
    X(saturate_narrow, uint8_t, (a + b) | MASK(uint8_t, (uint8_t)(a + b) < a)) \
    X(difference_or_zero, uint32_t, (a - b) & MASK(uint32_t, a > b))          \
    X(mul_overflow, int32_t, OVERFLOWS(mul, int32_t))                         \
    X(shift_wide, int64_t, a >> (b & 63))
