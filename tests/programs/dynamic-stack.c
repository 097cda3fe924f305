// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9 arm926 cortex-a53-big mips-big
// alloca, variable-length arrays and over-aligned locals, with stack arguments in both directions.
#include "check.h"

static NOINLINE void fill(void *at, int size, int value, unsigned align) {
    CHECK(OPAQUE((uintptr_t)at) % align == 0);
    memset(at, value, size);
}

static NOINLINE int sum(const void *at, int size) {
    int total = 0;
    while (size--) total += ((const volatile uint8_t *)at)[size];
    return total;
}

NOINLINE int64_t seven(int a, int b, int c, int d, int e, int64_t f, int g) {
    int64_t local;
    fill(&local, sizeof local, 0, 8);
    return a + b + c + d + e + f + g + local;
}

NOINLINE int mixed(int size, int b, int c, int d, int e, int f) {
    _Alignas(64) char aligned[70];
    char *first = __builtin_alloca(size);
    char *second = __builtin_alloca_with_align(size + 3, 256);
    fill(aligned, sizeof aligned, 1, 64);
    fill(first, size, 2, 8);
    fill(second, size + 3, 3, 32);
    CHECK(seven(b, c, d, e, f, size, 7) == 27 + size);
    return sum(aligned, sizeof aligned) + sum(first, size) + sum(second, size + 3) + e * f;
}

NOINLINE int only_aligned(int a, int b, int c, int d, int e) {
    _Alignas(1024) char page[16];
    fill(page, sizeof page, e, 1024);
    return sum(page, sizeof page) + a + b + c + d + e;
}

// Each iteration frees its array, or the stack would overflow.
static NOINLINE int reused(int turns) {
    int total = 0;
    for (int turn = 0; turn < turns; turn++) {
        char array[20000 + turn % 5];
        fill(array, 4, 1, 1);
        total += sum(array, 4);
    }
    return total;
}

// These stay allocated until the function returns.
static NOINLINE int chained(int count) {
    struct link { struct link *next; int value; } *head = 0;
    for (int i = 1; i <= count; i++) {
        struct link *link = __builtin_alloca(sizeof *link);
        *link = (struct link){head, seven(i, 0, 0, 0, 0, 0, 0)};
        head = link;
    }
    int total = 0;
    for (; head; head = head->next) total += head->value;
    return total;
}

int main(void) {
    for (int size = 0; size < 2000; size = 3 * size + 1)
        CHECK(mixed(size, OPAQUE(2), 3, 4, 5, 6) == 70 + 2 * size + 3 * (size + 3) + 30);
    CHECK(only_aligned(1, 2, 3, 4, OPAQUE(5)) == 95);
    CHECK(reused(OPAQUE(1000)) == 4000);
    CHECK(chained(OPAQUE(20)) == 210);
}
