// What random C kernels work on. With DRIVER, it runs their cases and prints a checksum after each.
#pragma STDC FP_CONTRACT OFF

typedef __UINT8_TYPE__ u8;
typedef __INT8_TYPE__ s8;
typedef __UINT16_TYPE__ u16;
typedef __INT16_TYPE__ s16;
typedef unsigned u32;
typedef int s32;
typedef __UINT64_TYPE__ u64;
typedef __INT64_TYPE__ s64;
typedef float f32;
typedef double f64;

// Both are free of padding, so that all of their bytes are defined.
struct record { u32 a, b; s16 c; u8 d; s8 e; s32 f : 5; u32 g : 11; s32 h : 16; u64 i; u32 j, k; };
struct __attribute__((packed)) packet { u8 a; u32 b; s16 c; u32 d : 3, e : 18; s32 f : 11; u64 g; };

// Kernels index from the middle of each array.
#define LENGTH 512
#define RECORDS 32
#define ARRAYS(X) X(u8) X(s8) X(u16) X(s16) X(u32) X(s32) X(u64) X(s64) X(f32) X(f64)
#define DECLARE(type) extern type all_##type[LENGTH];
ARRAYS(DECLARE)
extern struct record records[RECORDS];
extern struct packet packets[RECORDS];
extern void (*const cases[])(void);

// A random word, which is often a boundary value.
u32 draw(void);
void observe(u64 value);
void observe_bytes(const void *bytes, u32 count);

#define INLINE static inline __attribute__((always_inline))
#define ORDER(type) \
    INLINE type min_##type(type a, type b) { return a < b ? a : b; } \
    INLINE type max_##type(type a, type b) { return a > b ? a : b; }
ARRAYS(ORDER)
INLINE u32 distance(s32 a, s32 b) { return a < b ? (u32)b - a : (u32)a - b; }
INLINE u32 leading_zeros(u32 x) { return x ? __builtin_clz(x) : 32; }
INLINE u32 trailing_zeros(u32 x) { return x ? __builtin_ctz(x) : 32; }
INLINE s32 whole(f64 x) { return x > -2e9 && x < 2e9 ? (s32)x : 7; }
INLINE s32 whole_single(f32 x) { return x > -2e9f && x < 2e9f ? (s32)x : 7; }
INLINE s32 divisor(s32 x) { return x == 0 || x == -1 ? 3 : x; }
INLINE s64 long_divisor(s64 x) { return x == 0 || x == -1 ? 3 : x; }

#if __GCC_ATOMIC_INT_LOCK_FREE == 2
#define UPDATE(name, op, lvalue, value) __atomic_fetch_##name(&lvalue, value, __ATOMIC_SEQ_CST)
#else
#define UPDATE(name, op, lvalue, value) (lvalue op (value))
#endif

#ifdef DRIVER
int printf(const char *, ...);

#define DEFINE(type) type all_##type[LENGTH];
ARRAYS(DEFINE)
struct record records[RECORDS];
struct packet packets[RECORDS];
static u32 seed = 1, sum;

static u32 any(void) { return seed ^= seed << 13, seed ^= seed >> 17, seed ^= seed << 5; }

u32 draw(void) {
    u32 kind = any() >> 29, bits = any();
    return kind < 2 ? bits % 9 - 3 : kind < 4 ? (1u << bits % 32) - (bits >> 31) : kind < 5 ? bits >> bits % 32 : bits;
}

static void mix(u32 word) { sum = (sum << 7 | sum >> 25) * 31 + word; }
void observe(u64 value) { mix(value), mix(value >> 32); }
void observe_bytes(const void *bytes, u32 count) { for (const u8 *byte = bytes; count--;) mix(*byte++); }

// These need no arithmetic on floats, and treat all NaNs as equal.
static void mix_single(u32 bits) { mix(bits << 1 > 0xff000000 ? 1 : bits); }
static void mix_double(u64 bits) { observe(bits << 1 > 0xffeull << 52 ? 1 : bits); }
#define BITS(type, array) ((volatile type __attribute__((may_alias)) *)array)

static void fill(void) {
    for (u32 i = 0; i < LENGTH; i++) {
        all_u8[i] = draw(), all_s8[i] = draw(), all_u16[i] = draw(), all_s16[i] = draw();
        all_u32[i] = draw(), all_s32[i] = draw(), all_s64[i] = (s32)draw();
        all_u64[i] = (u64)draw() << 32, all_u64[i] |= draw();
        BITS(u32, all_f32)[i] = (any() & 0x83fff000) | 0x40000000;
        BITS(u64, all_f64)[i] = (u64)((any() & 0x807fffff) | 0x40000000) << 32;
    }
    for (u32 i = 0; i < sizeof records; i++) BITS(u8, records)[i] = draw();
    for (u32 i = 0; i < sizeof packets; i++) BITS(u8, packets)[i] = draw();
}

int main(void) {
    for (u32 number = 0; cases[number]; number++) {
        if (number % 4 == 0) fill();
        sum = 0;
        cases[number]();
        for (u32 i = 0; i < LENGTH; i++) {
            mix(all_u8[i] << 8 | all_u16[i] << 16 | (u8)all_s8[i]), mix(all_s16[i]);
            mix(all_u32[i]), mix(all_s32[i]), observe(all_u64[i]), observe(all_s64[i]);
            mix_single(BITS(u32, all_f32)[i]), mix_double(BITS(u64, all_f64)[i]);
        }
        observe_bytes(records, sizeof records), observe_bytes(packets, sizeof packets);
        printf("%08x\n", sum);
    }
}
#endif
