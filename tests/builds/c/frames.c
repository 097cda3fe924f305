// Prints the measured stack usage of `large` and `small`, as -fstack-usage would list it.
#include <stdio.h>

static char *deepest;

__attribute__((naked)) static char *stack_pointer(void) { __asm__("mov r0, sp\n bx lr"); }

__attribute__((noinline)) int large(int index) {
    volatile char buffer[300];
    buffer[index] = 1;
    deepest = stack_pointer();
    return buffer[index];
}

__attribute__((noinline)) void small(void) { deepest = stack_pointer(); }

int varying(int size) {
    volatile char buffer[size];
    return buffer[0] = 1;
}

int main(void) {
    char *top = stack_pointer();
    large(3);
    printf("frames.c:8:large\t%d\tstatic\n", top - deepest);
    small();
    printf("frames.c:15:small\t%d\tstatic\n", top - deepest);
}
