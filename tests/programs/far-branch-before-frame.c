// cpus: cortex-m0 arm7tdmi-thumb
// flags: -stress=ranges
// In Thumb-1 a far branch is `bl`. These functions have few instructions and a path that needs no
// frame, but the gaps between their blocks are beyond the range of `b`.
#include "check.h"

static volatile int calls;
static NOINLINE int counted(int x) { return x + ++calls; }

static NOINLINE int rare_exit(int x) {
    if (__builtin_expect(x < 0, 0)) return x ^ 5;
    return counted(counted(x)) + 1;
}

static NOINLINE int rare_call(int x, volatile int *address) {
    if (__builtin_expect(x > 0, 0)) return counted(x) + 1;
    if (*address) *address = x; else calls = 0;
    return x ^ 5;
}

int main(void) {
    int word = 0;
    CHECK(rare_exit(OPAQUE(-9)) == (-9 ^ 5));
    CHECK(rare_exit(OPAQUE(10)) == 14);
    CHECK(rare_call(OPAQUE(10), &word) == 14);
    for (word = 0; word == 0 || word == 1; word++) CHECK(rare_call(OPAQUE(-9), &word) == (-9 ^ 5));
}
