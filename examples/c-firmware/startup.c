// The vector table, and the reset handler that calls main.
#include <stdint.h>

#include "board.h"

#define COPROCESSOR_ACCESS (*(volatile uint32_t *)0xe000ed88)
#define FULL_FPU_ACCESS (0xfu << 20)

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

void reset(void) {
    COPROCESSOR_ACCESS |= FULL_FPU_ACCESS;
    __asm__ volatile("dsb\n isb" ::: "memory");

    const uint32_t *initial = data_image;
    for (uint32_t *word = data_start; word != data_end; word++) *word = *initial++;
    for (uint32_t *word = bss_start; word != bss_end; word++) *word = 0;
    stop(main() == 0);
}

static void on_fault(void) { stop(false); }

__attribute__((used, section(".vectors"))) static const void *const vectors[] = {
    [0] = stack_top, [1] = reset, [2] = on_fault, [3] = on_fault, [15] = on_tick,
};
