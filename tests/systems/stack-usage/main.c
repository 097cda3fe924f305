// Compares the stack that each function writes with REPORTED_name, which comes from `-fstack-usage`.
#include "check.h"
#include "stack-depth.h"

// The most that a frame may hold without writing it: padding, and the home area of o32's arguments.
#ifdef __mips__
#define MAX_UNWRITTEN_BYTES 24
#else
#define MAX_UNWRITTEN_BYTES 4
#endif

static volatile int inputs[8];

// It uses no stack.
__attribute__((naked)) void consume_words(int first, int second, int third, int fourth) {
#ifdef __mips__
    __asm__("jr $ra");
#else
    __asm__("bx lr");
#endif
}

#define CHECK_USAGE(name)                                                     \
    int name(volatile int *, int);                                            \
    depth = MEASURE_STACK_DEPTH(name(inputs, 3));                             \
    printf(#name ": %d bytes written, %d reported\n", depth, REPORTED_##name); \
    CHECK(depth <= REPORTED_##name && REPORTED_##name <= depth + MAX_UNWRITTEN_BYTES)

int main(void) {
    int depth;
    CHECK_USAGE(spill_registers);
    CHECK_USAGE(branch_far);
    CHECK_USAGE(call_repeatedly);
}
