// cpus: mips-little mips-big mips-pic
// Assembler macros address local and global symbols, also in position-independent code, where `jal`
// restores `$gp`. Branch macros leave the next instruction out of their delay slot.
#include "check.h"

int global_values[20000] = {[0] = 20, [1] = 3, [19999] = 500};
__attribute__((used)) static int local_value = 4000;

int double_value(int value) { return value * 2; }

int compute_sum(void);
__asm__(".text\n.global compute_sum\n.type compute_sum, @function\n.ent compute_sum\n"
        "compute_sum:\n.set push\n.set macro\n.set at\n.set noreorder\n.cpload $25\n.set reorder\n"
        "addiu $sp, $sp, -32\n.cprestore 16\nsw $31, 28($sp)\n"
        "la $8, global_values\nlw $4, 0($8)\njal double_value\n"
        "move $4, $2\njal clobber_gp\n"
        "li $9, 4\nlw $8, global_values($9)\naddu $2, $2, $8\n"
        "lw $8, global_values + 79996\naddu $2, $2, $8\n"
        "lw $8, local_value\naddu $2, $2, $8\n"
        "la $8, 1f + 4\nlw $8, 0($8)\naddu $2, $2, $8\n"
        "ulw $8, later_bytes + 1\naddu $2, $2, $8\n"
        "sw $2, global_values + 8\n"
        "lw $31, 28($sp)\naddiu $sp, $sp, 32\njr $31\n.end compute_sum\n"
        "clobber_gp:\n"
#ifdef __PIC__
        "move $gp, $0\n"
#endif
        "move $2, $4\njr $31\n.set pop\n"
        ".data\n.p2align 2\nlater_bytes: .byte 9, 0, 1, 1, 0\n.space 70003\n1: .word 0, 50000\n.text");

__attribute__((noinline)) static int count_thresholds(int value) {
  int count = 0;
  __asm__(".set push\n.set reorder\n.set at\n"
          "blt %1, -500, 1f\naddiu %0, %0, 1\n"
          "ble %1, 70000, 1f\naddiu %0, %0, 1\n"
          "beq %1, 80000, 1f\naddiu %0, %0, 1\n1:\n.set pop"
          : "+&r"(count)
          : "r"(value));
  return count;
}

__attribute__((noinline)) static int divide(int dividend, int divisor) {
  int quotient;
  __asm__("div %0, %1, %2" : "=r"(quotient) : "r"(dividend), "r"(divisor) : "hi", "lo");
  return quotient;
}

int main(void) {
  int expected = 40 + 3 + 500 + 4000 + 50000 + 0x10100;
  CHECK(compute_sum() == expected && global_values[2] == expected);
  CHECK(count_thresholds(-501) == 0 && count_thresholds(70000) == 1);
  CHECK(count_thresholds(80000) == 2 && count_thresholds(90000) == 3);
  CHECK(divide(-91, 7) == -13 && divide(5, -1) == -5);
  return 0;
}
