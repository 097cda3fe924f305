// cpus: cortex-m0 cortex-m4 cortex-m23 cortex-m33 cortex-a9 cortex-a53-big cortex-a53-big-thumb
// Hints, barriers, CRC, special and coprocessor registers, exclusive accesses and TT.
#include "check.h"
#include <arm_acle.h>

static void hints(void) {
    __nop(), __yield(), __sev(), __wfe(), __dmb(11), __dsb(15), __isb(15);
    __pld(EDGES), __pldx(1, 0, 0, EDGES), __pli(EDGES);
#if __ARM_ARCH >= 8 && __ARM_ARCH_PROFILE == 'A'
    __sevl(), __dbg(3);
#endif
    if (OPAQUE(0)) __wfi();
}

static void special_registers(void) {
#if __ARM_ARCH_PROFILE == 'M'
    __arm_wsr("primask", 1);
    CHECK(__arm_rsr("primask") == 1);
    __arm_wsr("primask", 0);
    CHECK(__arm_rsr("PRIMASK") == 0 && __arm_rsr("ipsr") == 0);
    __arm_wsrp("psp", (void *)0x20001000);
    CHECK(__arm_rsrp("psp") == (void *)0x20001000);
#else
    CHECK((__arm_rsr("cpsr") & 31) == 16);
    __arm_wsr("cp15:0:c13:c0:2", 0x1234);
    CHECK(__arm_mrc(15, 0, 13, 0, 2) == 0x1234);
    __arm_mcr(15, 0, 0x5678, 13, 0, 2);
    CHECK(__arm_rsr("cp15:0:c13:c0:2") == 0x5678);
    if (OPAQUE(0)) {
        __arm_wsr64("cp15:1:c14", __arm_rsr64("cp15:2:c14"));
        __arm_mcrr(15, 1, __arm_mrrc(15, 2, 14), 14);
#if __ARM_ARCH < 8
        static int word;
        __arm_cdp(1, 2, 3, 4, 5, 6), __arm_cdp2(1, 2, 3, 4, 5, 6), __arm_mcr2(1, 2, __arm_mrc2(1, 2, 3, 4, 5), 3, 4, 5);
        __arm_ldc(1, 2, &word), __arm_ldcl(1, 2, &word), __arm_ldc2(1, 2, &word), __arm_ldc2l(1, 2, &word);
        __arm_stc(1, 2, &word), __arm_stcl(1, 2, &word), __arm_stc2(1, 2, &word), __arm_stc2l(1, 2, &word);
        __arm_mcrr2(1, 2, __arm_mrrc2(1, 2, 3), 3);
#endif
    }
#endif
#ifdef __ARM_FP
    unsigned mode = __builtin_arm_get_fpscr();
    __builtin_arm_set_fpscr(mode | 1 << 22);
    CHECK(__arm_rsr("fpscr") >> 22 & 1);
    volatile float up = __builtin_arm_vcvtr_f(OPAQUE(2.25f), 0);
    __builtin_arm_set_fpscr(mode);
    int rounded;
    memcpy(&rounded, (void *)&up, 4);
    CHECK(rounded == 3);
#endif
}

#define EXCLUSIVE(type, load, store) { \
    static type cells[3] = {1, 2, 3}; \
    while (store(load(&cells[1]) + (type)0x1122334455667788, &cells[1])) {} \
    CHECK(cells[0] == 1 && cells[1] == (type)0x112233445566778a && cells[2] == 3); \
    load(&cells[1]), __builtin_arm_clrex(); \
    CHECK(store(0, &cells[1]) == 1 && cells[1] != 0); }
// On a big-endian CPU, clang's 64-bit `ldrex` exchanges the words and its `strex` does not.
#if __ARM_FEATURE_LDREX & 8 && !defined __ARM_BIG_ENDIAN
#define WIDTHS(...) EXCLUSIVE(int8_t, __VA_ARGS__) EXCLUSIVE(uint16_t, __VA_ARGS__) \
    EXCLUSIVE(uint32_t, __VA_ARGS__) EXCLUSIVE(uint64_t, __VA_ARGS__)
#else
#define WIDTHS(...) EXCLUSIVE(int8_t, __VA_ARGS__) EXCLUSIVE(uint16_t, __VA_ARGS__) EXCLUSIVE(uint32_t, __VA_ARGS__)
#endif

static void exclusives(void) {
#ifdef __ARM_FEATURE_LDREX
    WIDTHS(__builtin_arm_ldrex, __builtin_arm_strex)
#if __ARM_ARCH >= 8
    WIDTHS(__builtin_arm_ldaex, __builtin_arm_stlex)
#endif
    static volatile uint32_t swapped = 5;
    CHECK(__swp(6, &swapped) == 5 && swapped == 6);
#endif
}

#ifdef __ARM_FEATURE_CRC32
static uint32_t crc(uint32_t sum, uint64_t data, int bits, uint32_t polynomial) {
    for (; bits--; data >>= 1) sum = sum >> 1 ^ ((sum ^ data) & 1 ? polynomial : 0);
    return sum;
}
#endif

int main(void) {
    hints(), special_registers(), exclusives();
    uint32_t word = OPAQUE(0x12345680);
    CHECK(__rbit(word) == 0x016a2c48 && __rev16(word) == 0x34128056 && __revsh(word) == (int16_t)0x8056);
    CHECK(__clz(word) == 3 && __cls(word) == 2 && __cls(OPAQUE(-1)) == 31 && __clsll(OPAQUE(-2ll)) == 62);
#ifdef __ARM_FEATURE_CRC32
    uint64_t data = OPAQUE(0x0123456789abcdef);
#define CRC(size, bits) CHECK(__crc32##size(word, data) == crc(word, data, bits, 0xedb88320) \
    && __crc32c##size(word, data) == crc(word, data, bits, 0x82f63b78));
    CRC(b, 8) CRC(h, 16) CRC(w, 32) CRC(d, 64)
#endif
#if __ARM_FEATURE_CMSE
    // With no MPU, privileged secure code may read and write everything.
    CHECK((__builtin_arm_cmse_TT(&word) >> 18 & 3) == 3 && __builtin_arm_cmse_TT(&word) >> 22 & 1);
    CHECK(__builtin_arm_cmse_TTT(&word) >> 22 & __builtin_arm_cmse_TTA(&word) >> 22 & __builtin_arm_cmse_TTAT(&word) >> 22 & 1);
#endif
}
