// cpus: cortex-m0 cortex-m4 cortex-a53-big mips-little
// Operands that are read and written, and may be in a register or in memory.
#include "check.h"

#ifdef __mips__
#define ADD(to, from) "addu %" #to ", %" #to ", %" #from "\n"
#define MOVE(to, from) "move %" #to ", %" #from "\n"
#define REG "r"
#else
#define ADD(to, from) "add %" #to ", %" #from "\n"
#define MOVE(to, from) "mov %" #to ", %" #from "\n"
#define REG "l"
#endif

struct { char before, byte, after; int word; } record = {1, 2, 3, 40};
int global = 7;

__attribute__((noinline)) void bump(int *word, char *byte) {
    asm volatile(ADD(0, 2) ADD(1, 2) : "+g"(*word), "+rm"(*byte) : REG(2));
}

// The input is not loaded from the output, whose size only the IR's element type gives.
__attribute__((noinline)) void store_sum(char *byte, char value) {
    asm volatile(ADD(0, 2) : "=g"(*byte) : "0"(value), REG(2));
}

int main(void) {
    int x = OPAQUE(5), first, second;
    long long wide = OPAQUE(0x123456789LL);
    asm volatile("" : "+rm"(x));
    asm volatile("" : "+r,m"(wide) : : "memory");
    CHECK(x == 5 && wide == 0x123456789LL);

    asm(MOVE(1, 0) ADD(0, 0) : "+g"(x), "=&" REG(first));
    CHECK(x == 10 && first == 5);
    asm(MOVE(0, 1) ADD(1, 3) MOVE(2, 3) ADD(3, 3)
        : "=&" REG(first), "+rm"(x), "=&" REG(second), "+rm"(global));
    CHECK(first == 10 && x == 17 && second == 7 && global == 14);

    bump(&record.word, &record.byte);
    CHECK(record.before == 1 && record.byte == 4 && record.after == 3 && record.word == 42);
    store_sum(&record.byte, 5);
    CHECK(record.before == 1 && record.byte == 7 && record.after == 3);
    return 0;
}
