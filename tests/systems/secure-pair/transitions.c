// The code under test: entry functions and non-secure calls, with secrets in every register.
#include <arm_cmse.h>

#include "transitions.h"

#define ENTRY __attribute__((cmse_nonsecure_entry))
#define NOINLINE __attribute__((noinline))
#define NON_SECURE(result, parameters, address) \
    ((result __attribute__((cmse_nonsecure_call)) (*) parameters)(address))

static volatile uint32_t secret = SECRET | 0x2a;

static inline __attribute__((always_inline)) void spread_core_secret(void) {
    __asm__ volatile(".irp register, r0, r1, r2, r3, r5, r8, r11, r12\n mov \\register, %0\n .endr\n"
#ifdef __ARM_FEATURE_DSP
                     "msr apsr_nzcvqg, %1"
#else
                     "msr apsr_nzcvq, %1"
#endif
                     :: "l"(SECRET), "l"(~0u) : "r0", "r1", "r2", "r3", "r5", "r8", "r11", "r12", "cc");
}

static inline __attribute__((always_inline)) void spread_secret(void) {
#ifdef __ARM_FP
    __asm__ volatile(".irp index, 0, 1, 2, 3, 4, 5, 6, 7, 10\n vmov d\\index, %0, %0\n .endr\n vmsr fpscr, %1\n"
#ifdef __ARM_FEATURE_MVE
                     "vmsr p0, %0"
#endif
                     :: "r"(SECRET), "r"(SECURE_FPSCR) : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d10");
#endif
    spread_core_secret();
}

static NOINLINE uint32_t increment_word(uint32_t word) {
    spread_secret();
    return word + 1;
}

ENTRY void return_nothing(void) { spread_secret(); }
// These two are candidates for merging and outlining, and the third for a tail call.
ENTRY uint32_t return_word(uint32_t word) { return increment_word(increment_word(word) * 3) * 5; }
ENTRY uint32_t return_same_word(uint32_t word) { return increment_word(increment_word(word) * 3) * 5; }
ENTRY uint32_t return_by_call(uint32_t word) { return increment_word(word); }

ENTRY uint64_t return_wide(uint64_t wide) {
    spread_secret();
    return wide + 1;
}

ENTRY float return_float(float value) {
    spread_secret();
    return -value;
}

ENTRY struct Padded return_padded(void) {
    union { uint32_t word; struct Padded padded; } value = {secret | 0xff00};
    return value.padded;
}

// The result is an `i8` without an extension attribute, truncated from the secret.
ENTRY struct Byte return_byte(void) { return (struct Byte){secret + 1}; }

ENTRY uint32_t return_uninitialized(void) {
    uint32_t uninitialized;
    spread_secret();
    return uninitialized;
}

ENTRY int sum_narrow(uint8_t byte, int8_t signed_byte, uint16_t half, int16_t signed_half) {
    return byte + signed_byte + half + signed_half;
}

ENTRY int negate_flag(_Bool flag) { return -flag; }
ENTRY int get_caller_state(void) { return cmse_nonsecure_caller(); }
ENTRY void use_integers(void) { spread_core_secret(); }

ENTRY uint32_t use_large_frame(uint32_t count) {
    _Alignas(32) volatile uint32_t fixed[600];
    volatile uint32_t dynamic[count];
    fixed[599] = count;
    dynamic[count - 1] = increment_word((uintptr_t)fixed % 32);
    return fixed[599] + dynamic[count - 1];
}

// All of these calls are in tail position, where their result allows.
void pass_nothing(uintptr_t callee) { NON_SECURE(void, (void), callee)(); }
void pass_nothing_again(uintptr_t callee) { NON_SECURE(void, (void), callee)(); }
uint64_t pass_wide(uintptr_t callee) { return NON_SECURE(uint64_t, (int, uint64_t), callee)(1, 3ull << 32 | 2); }
float pass_float(uintptr_t callee) { return NON_SECURE(float, (float), callee)(1.0f); }
float receive_float(uintptr_t callee) { return NON_SECURE(float, (void), callee)(); }
int receive_byte(uintptr_t callee) { return NON_SECURE(uint8_t, (void), callee)(); }
int16_t receive_signed_half(uintptr_t callee) { return NON_SECURE(int16_t, (void), callee)(); }

void pass_padded(uintptr_t callee) {
    union { uint32_t word; struct Padded padded; } value = {secret | 0xff00};
    NON_SECURE(void, (struct Padded), callee)(value.padded);
}

void pass_uninitialized(uintptr_t callee) {
    struct { uint32_t word; } uninitialized;
    spread_core_secret();
    NON_SECURE(void, (__typeof__(uninitialized)), callee)(uninitialized);
}

void pass_floats(uintptr_t callee) {
    NON_SECURE(void, (struct Floats), callee)((struct Floats){1.0f, 2.0f});
}

void call_non_secure_probe(uintptr_t probe, uintptr_t gateway, volatile struct Exchange *states) {
    NON_SECURE(void, (uintptr_t, volatile void *, volatile void *), cmse_nsfptr_create((void (*)(void))probe))(
        gateway, &states->before, &states->after);
}

int call_entry_from_secure_state(void) { return get_caller_state(); }

int is_non_secure_range(void *start, unsigned size) {
    return cmse_check_address_range(start, size, CMSE_NONSECURE | CMSE_MPU_READWRITE) == start;
}

int count_secure_lookups(void *address) {
    return cmse_TT(address).flags.secure + cmse_TTT(address).flags.secure + cmse_TTA(address).flags.secure
           + cmse_TTAT(address).flags.secure;
}
