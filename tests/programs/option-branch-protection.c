// cpus: cortex-m55
// cflags: -mbranch-protection=pac-ret+leaf+bti
// Frames that also save a signature. On this CPU its instructions are hints, so this shows only that
// the frames are right.
#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>

#include "check.h"

static jmp_buf buffer;

NOINLINE int leaf(int a, int b, int c, int d, int e, int f) { return a + b + c + d + e * f; }
NOINLINE void leave(int code) { longjmp(buffer, code); }

NOINLINE int variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    int sum = 0;
    while (count--) sum = leaf(sum, 0, 0, 0, va_arg(list, int), 2);
    va_end(list);
    return sum;
}

NOINLINE int dynamic(int size, int b, int c, int d, int e) {
    volatile char *bytes = alloca(size);
    bytes[size - 1] = 5;
    return leaf(b, c, d, e, bytes[size - 1], size);
}

NOINLINE int computed(int which) {
    static void *const targets[] = {&&one, &&two};
    goto *targets[which];
one:
    return variadic(1, 1);
two:
    return variadic(5, 1, 2, 3, 4, 5);
}

int main(void) {
    CHECK(computed(OPAQUE(0)) == 2 && computed(OPAQUE(1)) == 30);
    CHECK(dynamic(OPAQUE(9), 1, 2, 3, 4) == 55);
    if (setjmp(buffer) == 7) return 0;
    leave(7);
    return 1;
}
