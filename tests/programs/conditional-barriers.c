// cpus: cortex-m4 cortex-a9 cortex-a9-thumb
// Barriers, preloads and `clrex` under a condition, which they cannot carry in A32.
#include "check.h"

#define GUARDED(name, statement) \
    __attribute__((noinline)) int name(int *address, int condition) { \
        if (condition) statement; \
        return *(volatile int *)address + condition; \
    }

GUARDED(fence, __atomic_thread_fence(__ATOMIC_ACQUIRE))
GUARDED(data_barrier, __builtin_arm_dsb(15))
GUARDED(instruction_barrier, __builtin_arm_isb(15))
GUARDED(preload, __builtin_prefetch(address))
GUARDED(clear_monitor, __builtin_arm_clrex())

int main(void) {
    int word = 5;
    for (volatile int condition = 0; condition < 2; condition++) {
        CHECK(fence(&word, condition) == 5 + condition);
        CHECK(data_barrier(&word, condition) == 5 + condition);
        CHECK(instruction_barrier(&word, condition) == 5 + condition);
        CHECK(preload(&word, condition) == 5 + condition);
        CHECK(clear_monitor(&word, condition) == 5 + condition);
    }
    return 0;
}
