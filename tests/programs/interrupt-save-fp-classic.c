// cpus: arm926
// cflags: -mfloat-abi=softfp -mfpu=vfpv2
// An A32 `interrupt_save_fp` handler preserves the floating-point registers, the FPSCR and FPEXC.
#include "check.h"

#define FPEXC_ENABLE (1u << 30)
#define INTERRUPTED_FPSCR 0x82000000

static volatile double gain = 1.0, divisor = 3.0;

static NOINLINE void clobber_state(void) {
    __asm__ volatile(".irp index, 0, 1, 2, 3, 4, 5, 6, 7, 12\n vmov d\\index, %0, %0\n .endr"
                     :: "r"(0) : "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "d12");
    gain /= divisor;
}

__attribute__((interrupt_save_fp("SWI"))) void handle_call(void) { clobber_state(); }

static NOINLINE void check_handler(void) {
    static uint32_t before[32], after[32];
    uint32_t fpscr = INTERRUPTED_FPSCR, fpexc;
    for (int index = 0; index < 32; index++) before[index] = 0x1000193u * (index + 1);
    // The handler returns by copying the SPSR, so that gets the current mode.
    __asm__ volatile("vpush {d8-d15}\n mrs %1, cpsr\n msr spsr_cxsf, %1\n vldm %2, {s0-s31}\n vmsr fpscr, %0\n"
                     "bl handle_call\n vmrs %0, fpscr\n vmrs %1, fpexc\n vstm %3, {s0-s31}\n vpop {d8-d15}"
                     : "+r"(fpscr), "=&r"(fpexc)
                     : "r"(before), "r"(after)
                     : "lr", "d0", "d1", "d2", "d3", "d4", "d5", "d6", "d7", "memory", "cc");
    CHECK(memcmp(before, after, sizeof before) == 0);
    CHECK(fpscr == INTERRUPTED_FPSCR && fpexc == FPEXC_ENABLE && gain < 0.5);
}

int main(void) {
    __asm__ volatile("vmsr fpexc, %0" :: "r"(FPEXC_ENABLE) : "memory");
    check_handler();
}
