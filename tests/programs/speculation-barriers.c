// cpus: cortex-a9 cortex-a9-thumb
// cflags: -mharden-sls=all
// Indirect calls through thunks, and returns with barriers, behave as the plain ones do.
#include "check.h"

static NOINLINE int add_one(int value) { return value + 1; }
static NOINLINE int sum_all(int a, int b, int c, int d, int e) { return a + b + c + d + e; }
static int (*volatile unary)(int) = add_one;
static int (*volatile variadic)(int, int, int, int, int) = sum_all;

NOINLINE int call_last(int value) { return unary(value); }

NOINLINE double scale(int index, double value) {
    switch (index) {
    case 0: return value * 1.25e3;
    case 1: return unary(value);
    case 2: return value + 7.125e9;
    case 3: return variadic(1, 2, 3, 4, value);
    case 4: return -value;
    }
    return 0;
}

int main(void) {
    static const double expected[] = {2500, 3, 7125000002, 12, -2, 0};
    for (unsigned index = 0; index < COUNT(expected); index++) CHECK(scale(index, 2) == expected[index]);
    CHECK(call_last(OPAQUE(4)) == 5);
    return 0;
}
