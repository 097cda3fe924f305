// cpus: cortex-m4 cortex-m7 cortex-m55
// An `interrupt_save_fp` handler preserves the floating-point state. It is called directly, so the
// hardware saves nothing.
#include "check.h"

#ifdef __ARM_FEATURE_MVE
#define WRITE_PREDICATE "vmsr p0, %1\n"
#define READ_PREDICATE "vmrs %1, p0\n"
#else
#define WRITE_PREDICATE
#define READ_PREDICATE
#endif
// LTPSIZE, the default NaN and the N flag.
#define INTERRUPTED_FPSCR 0x82040000
#define FPSCR_MASK 0xfff8009f

static volatile float gain = 1.0f, divisor = 3.0f;

static NOINLINE void clobber_state(void) {
    __asm__ volatile(".irp index, 0, 1, 2, 3, 4, 5, 6, 7, 12\n vmov d\\index, %0, %0\n .endr\n" WRITE_PREDICATE
                     :: "r"(0), "r"(0) : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d12");
    gain /= divisor;
}

__attribute__((interrupt_save_fp)) void handle_as_leaf(void) { gain = gain < divisor ? gain / divisor : 0; }
__attribute__((interrupt_save_fp)) void handle_with_call(void) { clobber_state(); }

static NOINLINE void check_handler(void (*handler)(void)) {
    static uint32_t before[32], after[32];
    register uint32_t fpscr __asm__("r4") = INTERRUPTED_FPSCR, predicate __asm__("r5") = 0x5aa5;
    float old_gain = gain;
    for (int index = 0; index < 32; index++) before[index] = 0x1000193u * (index + 1);
    __asm__ volatile("vpush {d8-d15}\n vldm %2, {s0-s31}\n vmsr fpscr, %0\n" WRITE_PREDICATE "blx %4\n"
                     "vmrs %0, fpscr\n" READ_PREDICATE "vstm %3, {s0-s31}\n vpop {d8-d15}"
                     : "+r"(fpscr), "+r"(predicate)
                     : "r"(before), "r"(after), "r"(handler)
                     : "r0", "r1", "r2", "r3", "r12", "lr", "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "memory", "cc");
    CHECK(memcmp(before, after, sizeof before) == 0);
    CHECK((fpscr & FPSCR_MASK) == (INTERRUPTED_FPSCR & FPSCR_MASK) && predicate == 0x5aa5);
    CHECK(gain < old_gain);
}

int main(void) {
    check_handler(handle_as_leaf);
    check_handler(handle_with_call);
}
