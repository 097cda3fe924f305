// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9 arm7tdmi-thumb cortex-m23 arm7tdmi cortex-a53-big-thumb mips-little mips-pic
// An interpreter that jumps through a table of label addresses, a table of their differences, and
// an address held in a variable.
#include "check.h"

enum { PUSH, ADD, MULTIPLY, DECREMENT, LOOP, HALT };

#define INTERPRET(NEXT) \
    int64_t total = 1; \
    int operand = 0; \
    NEXT; \
    push: operand = *pc++; NEXT; \
    add: total += operand; NEXT; \
    multiply: total *= operand; NEXT; \
    decrement: operand--; NEXT; \
    loop: pc += operand ? *pc : 1; NEXT; \
    halt: return total

static NOINLINE int64_t by_address(const int8_t *pc) {
    static void *const table[] = {&&push, &&add, &&multiply, &&decrement, &&loop, &&halt};
    INTERPRET(goto *table[*pc++]);
}

static NOINLINE int64_t by_offset(const int8_t *pc) {
    static const int table[] = {0, &&add - &&push, &&multiply - &&push, &&decrement - &&push,
                                &&loop - &&push, &&halt - &&push};
    INTERPRET(goto *(&&push + table[*pc++]));
}

static NOINLINE int by_variable(int turns) {
    void *volatile next = &&odd;
    int total = 0;
    while (turns--) {
        goto *next;
    odd:
        total += 1, next = &&even;
        continue;
    even:
        total *= 3, next = &&odd;
    }
    return total;
}

int main(void) {
    static const int8_t factorial[] = {PUSH, 15, MULTIPLY, DECREMENT, LOOP, -3, PUSH, 7, ADD, HALT};
    CHECK(by_address(OPAQUE(&factorial[0])) == 1307674368007);
    CHECK(by_offset(OPAQUE(&factorial[0])) == 1307674368007);
    CHECK(by_variable(OPAQUE(7)) == 40);
}
