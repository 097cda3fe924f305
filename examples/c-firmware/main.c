// Smooths a square wave, one sample for each timer interrupt, and prints through semihosting.
#include <stdint.h>

#include "board.h"

struct timer {
    uint32_t control, reload, current;
};

#define SYSTICK ((volatile struct timer *)0xe000e010)
enum { ENABLE = 1, INTERRUPT = 2, CORE_CLOCK = 4 };

static volatile unsigned ticks;

void on_tick(void) { ticks++; }

int main(void) {
    SYSTICK->reload = 25000;
    SYSTICK->control = ENABLE | INTERRUPT | CORE_CLOCK;

    float level = 0;
    for (unsigned sample = 0; sample < 8; sample++) {
        while (ticks <= sample) __asm__ volatile("wfi");
        float input = sample < 4 ? 1000 : 0;
        level += (input - level) / 4;

        unsigned tenths = (unsigned)(level * 10 + 0.5f);
        print("sample ");
        print_number(sample);
        print(": ");
        print_number(tenths / 10);
        print(".");
        print_number(tenths % 10);
        print(" mV\n");
    }
    return 0;
}
