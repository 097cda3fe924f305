// Functions that use stack beyond their prologues. Each writes the lowest word that it allocates.
#define FOR_EACH_VALUE(apply) \
    apply(0, 1) apply(1, 2) apply(2, 3) apply(3, 4) apply(4, 5) apply(5, 6) apply(6, 7) apply(7, 0)
#define LOAD(own, next) int value##own = inputs[own];
#define UPDATE(own, next) \
    value##own += value##next ^ step, first[399 - own] = value##own, second[399 - own] = value##next;
#define ADD(own, next) +value##own

// In Thumb-1, no register is free to address the arrays, so there are emergency spills.
int spill_registers(volatile int *inputs, int count) {
    volatile int first[400], second[400];
    FOR_EACH_VALUE(LOAD)
    first[0] = second[0] = 0;
    for (int step = 0; step < count; step++) { FOR_EACH_VALUE(UPDATE) }
    return first[count] + second[count] FOR_EACH_VALUE(ADD);
}

// In position-independent MIPS code, the branch is out of range and saves `$ra` on the stack.
int branch_far(volatile int *inputs, int count) {
#ifdef __mips__
    do {
        inputs[0] = count;
        __asm__ volatile(".space 140000");
    } while (--count);
#endif
    return count;
}

// In size mode, the repeated calls move to an outlined function with a frame of its own.
void consume_words(int first, int second, int third, int fourth);
#define CONSUME consume_words(1000, 2000, 3000, 4000), consume_words(5000, 6000, 7000, 8000)
int call_repeatedly(volatile int *inputs, int count) {
    CONSUME;
    if (inputs[1] == count) inputs[2] = 1;
    CONSUME;
    if (inputs[3] == count) inputs[4] = 2;
    CONSUME;
    if (inputs[5] == count) inputs[6] = 3;
    CONSUME;
    return inputs[7];
}
