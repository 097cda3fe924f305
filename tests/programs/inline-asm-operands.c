// cpus: cortex-m0 cortex-m4 cortex-m7 cortex-a9 cortex-a9-neon cortex-a9-thumb cortex-a53-big
// Every constraint and modifier that LLVM documents for Arm. `.ifnc` checks the text of an operand.
#include "check.h"

#define SPELLED(text, expected, ...) \
    asm volatile(".ifnc \"" text "\", \"" expected "\"\n.err\n.endif" :: __VA_ARGS__)
#define CONSTANT(constraint, value) SPELLED("%0", "#" #value, constraint(value))
#if defined __thumb__ && !defined __thumb2__
#define THUMB1
#endif

int table[4] = {10, 11, 12, 13};

static void constants(void) {
    CONSTANT("i", -7); CONSTANT("n", 100000); CONSTANT("X", 3);
#ifdef THUMB1
    CONSTANT("I", 255); CONSTANT("J", -255); CONSTANT("K", 4080); CONSTANT("L", -7);
    CONSTANT("M", 1020); CONSTANT("N", 31); CONSTANT("O", -508);
#else
    CONSTANT("I", 65280); CONSTANT("J", -4095); CONSTANT("K", -256); CONSTANT("L", -1020);
    CONSTANT("M", 32); CONSTANT("M", 4096); CONSTANT("j", 65535);
#endif
    SPELLED("%c0 %n0 %B0 %L1", "5 -5 -6 22136", "i"(5), "i"(0x12345678));
    SPELLED("%c0 %c1", "table table+8", "i"(table), "s"(table + 2));
}

static void core_registers(void) {
    int x = OPAQUE(5), y, z;
    asm("adds %0, %1, %2" : "=l"(y) : "l"(x), "lI"(1000001) : "cc");
    CHECK(y == 1000006);
    asm("movs %0, #1\n adds %0, %0, %1" : "=&r"(y) : "r"(x) : "cc");
    CHECK(y == 6);
    asm("adds %0, #2" : "=l"(y) : "0"(x) : "cc");
    CHECK(y == 7 && x == 5);
#ifdef __thumb__
    asm("mov %1, %2\n add %1, %1\n mov %0, %1" : "=l"(y), "=&h"(z) : "l"(x));
    CHECK(y == 10 && z == 10);
#endif
    asm(".irp r,0,2,4,6,8,10,12\n.ifc %1,r\\r\n mov %0, %2\n.endif\n.endr" : "=r"(y) : "Te"(0), "To"(x));
    CHECK(y == 5);
    register int fixed asm("r3") = x;
    SPELLED("%0 %a0", "r3 [r3]", "r"(fixed));

    uint64_t wide = OPAQUE(0x1122334455667788);
    asm("mov %0, %Q2\n mov %1, %R2" : "=&l"(y), "=&l"(z) : "r"(wide));
    CHECK(y == 0x55667788 && z == 0x11223344);
    uint64_t stored[2];
    asm("str %1, [%2]\n str %H1, [%2, #4]" : "=m"(stored[0]) : "l"(wide), "l"(stored));
    uint64_t *cursor = stored + 1;
    asm("stmia %1!, %M2" : "=m"(stored[1]), "+l"(cursor) : "l"(wide));
    CHECK(stored[0] == wide && stored[1] == wide && cursor == stored + 2);
}

#define LOADS(constraint) { int y; asm("ldr %0, %1" : "=l"(y) : constraint(table[2])); CHECK(y == 12); }
static void memory(void) {
    LOADS("m") LOADS("o") LOADS("Q")
#ifndef THUMB1
    LOADS("Um") LOADS("Un") LOADS("Uq") LOADS("Us") LOADS("Ut") LOADS("Uv") LOADS("Uy")
#endif
    int y, local = 1;
    asm("ldr %0, [%m1]" : "=l"(y) : "m"(table[1]));
    CHECK(y == 11);
    asm("ldr %0, %a1" : "=l"(y) : "p"(table + 3));
    CHECK(y == 13);
    asm("ldr %0, %1\n adds %0, #1\n str %0, %1" : "=&l"(y), "+m"(local) :: "cc");
    CHECK(local == 2);
}

static void float_registers(void) {
#ifdef __ARM_FP
    float single = OPAQUE(1.5f);
    int word;
    asm("vadd.f32 %0, %0, %1" : "+t"(single) : "x"(2.0f));
    register float third asm("s3") = single;
    SPELLED("%y0", "d1[1]", "w"(third));
    asm("vmov %0, %1" : "=r"(word) : "w"(single));
    CHECK(word == 0x40600000);
    asm("vcvt.s32.f32 %0, %1" : "=t"(word) : "t"(single));
    CHECK(word == 3);
#if __ARM_FP & 8
    double wide = OPAQUE(1.5);
    asm("vmul.f64 %P0, %P1, %P2" : "=w"(wide) : "t"(wide), "x"(3.0));
    CHECK(wide == 4.5);
    uint64_t bits = OPAQUE(0x4000000000000000);
    asm("vneg.f64 %P0, %P0" : "+w"(bits));
    CHECK(bits == 0xc000000000000000);
#endif
#endif
#ifdef __ARM_NEON
    typedef int Quad __attribute__((vector_size(16)));
    Quad quad = {1, 2, OPAQUE(3), 4}, turned;
    asm("vmov.f64 %e0, %f1\n vmov.f64 %f0, %e1\n @ %q0" : "=&w"(turned) : "w"(quad));
    CHECK(turned[0] == 3 && turned[1] == 4 && turned[2] == 1 && turned[3] == 2);
#endif
}

static NOINLINE int is_zero(int x) {
    asm goto("cmp %0, #0\n bne .Lon%=\n b %l[zero]\n.Lon%=:" :: "l"(x) : "cc" : zero);
    return 0;
zero:
    return 1;
}

int main(void) {
    constants(), core_registers(), memory(), float_registers();
    CHECK(is_zero(OPAQUE(0)) && !is_zero(OPAQUE(9)));
}
