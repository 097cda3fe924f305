// cpus: cortex-m0 cortex-m4 cortex-a9 mips-little
// cflags: -g
// The stack pointer as an operand, a tied operand of another type, and a frame directive.
#include "check.h"

#ifdef __mips__
register uintptr_t stack_pointer asm("$sp");
#define COPY_THROUGH_STACK "addiu %1, %1, -8\nsw %2, 0(%1)\nlw %0, 0(%1)\naddiu %1, %1, 8"
#define MOVE "move %0, %1"
#define REG "r"
#define RETURN_ADDRESS "$ra"
#else
register uintptr_t stack_pointer asm("sp");
#define COPY_THROUGH_STACK "push {%2}\npop {%0}"
#define MOVE "mov %0, %1"
#define REG "l"
#define RETURN_ADDRESS "lr"
#endif

NOINLINE uint32_t copy_through_stack(uint32_t value) {
    volatile uint32_t local = value + 1;
    uint32_t copy;
    asm volatile(COPY_THROUGH_STACK : "=" REG(copy), "+r"(stack_pointer) : REG(value) : "memory");
    return copy + local;
}

NOINLINE uintptr_t get_distance_to_local(void) {
    volatile char local = 0;
    uintptr_t address;
    asm volatile(MOVE : "=" REG(address) : "r"(stack_pointer));
    return (uintptr_t)&local - address;
}

NOINLINE uintptr_t hide_address(const void *pointer) {
    uintptr_t address;
    asm("" : "=g"(address) : "0"(pointer));
    return address;
}

int main(void) {
    asm volatile(".cfi_undefined " RETURN_ADDRESS);
    CHECK(copy_through_stack(OPAQUE(20)) == 41);
    CHECK(get_distance_to_local() < 64);
    CHECK(hide_address(EDGES) == (uintptr_t)EDGES);
    return 0;
}
