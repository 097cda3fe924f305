// cpus: mips-big mips-pic
// Inline and module assembly for MIPS: constraints, operand modifiers, macros and delay slots.
#include "check.h"

asm(".text; .globl triple; .type triple, @function; .ent triple\n"
    "triple: .frame $sp, 0, $ra\n"
    "  .set push; .set noreorder\n"
    "  sll $2, $4, 1  # twice\n"
    "  jr $31\n"
    "  addu $v0, $a0\n"
    "  .set pop; .end triple\n"
    ".macro bump reg, by\n addu \\reg, \\by\n .endm");
int triple(int);

static NOINLINE int is_zero(int value) {
    asm goto("beqz %0, %l[zero]" : : "r"(value) : : zero);
    return 0;
zero:
    return 1;
}

static NOINLINE int sum_below(int limit) {
    int sum, index;
    asm("li %0, 0; move %1, %0\n1: addu %0, %1; addu %1, 1; blt %1, %2, 1b" : "=&r"(sum), "=&r"(index) : "r"(limit));
    return sum;
}

static void macros(int x) {
    int result;
#define SAME(text, expected) asm(text : "=&r"(result) : "r"(x) : "hi", "lo"); CHECK(result == (expected))
    SAME("li %0, 0x12345678", 0x12345678);
    SAME("addu %0, %1, 100000", x + 100000);
    SAME("subu %0, %1, 9", x - 9);
    SAME("and %0, %1, -256", x & -256);
    SAME("li %0, 3; sll %0, %1, %0", x * 8);
    SAME("div %0, %1, 7", x / 7);
    SAME("remu %0, %1, 10", (unsigned)x % 10);
    SAME("sgt %0, %1, 5", x > 5);
    SAME("li %0, 1; bleu %1, 70000, 1f; li %0, 0; 1:", (unsigned)x <= 70000);
    SAME("la %0, 40000(%1)", x + 40000);
    SAME("move %0, %1; bump %0, 2; not %0", ~(x + 2));
}

static void operands(long long wide, double x) {
    int high, low, cell = 5;
    asm("move %0, %M2; move %1, %L2" : "=&r"(high), "=&r"(low) : "r"(wide));
    CHECK(high == wide >> 32 && low == (int)wide);
    asm("1: ll %0, %1; addiu %0, %2; sc %0, %1; beqz %0, 1b" : "=&r"(low), "+ZC"(cell) : "I"(-3));
    CHECK(cell == 2);
    asm("sw %z1, %0" : "=m"(cell) : "Jr"(0));
    CHECK(cell == 0);
    asm("add.d %0, %0, %0" : "+f"(x) : : "$f20", "$16");
    CHECK(x == 3.0);

    register int number asm("$2") = 4020, failed asm("$7");
    asm volatile("syscall" : "+r"(number), "=r"(failed) : : "$3", "$8", "$9", "$10", "$11", "$12", "$13", "$14", "$15", "$24", "$25", "hi", "lo", "memory");
    int process = number, error = failed;
    extern int getpid(void);
    CHECK(error == 0 && process == getpid());
}

int main(void) {
    CHECK(triple(OPAQUE(14)) == 42 && is_zero(OPAQUE(0)) && !is_zero(OPAQUE(3)) && sum_below(OPAQUE(5)) == 10);
    macros(OPAQUE(-123456)), macros(OPAQUE(4)), macros(OPAQUE(70001));
    operands(OPAQUE(0x123456789abcdef0), OPAQUE(1.5));
    return 0;
}
