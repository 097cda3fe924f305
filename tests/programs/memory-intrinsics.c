// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9 arm926 cortex-a53-big mips-big
// Copies, overlapping moves and fills of fixed sizes touch exactly their bytes, at each alignment.
#include "check.h"

#define SIZES(X, align) \
    X(1, align) X(2, align) X(3, align) X(4, align) X(7, align) X(8, align) X(12, align) \
    X(15, align) X(16, align) X(22, align) X(32, align) X(37, align) X(64, align) X(131, align)
#define ALL(X) SIZES(X, 1) SIZES(X, 2) SIZES(X, 4) SIZES(X, 8)

enum { ROOM = 320, START = 16, FAR = 160 };
static _Alignas(8) uint8_t memory[ROOM];

static NOINLINE void reset(void) {
    for (int i = 0; i < ROOM; i++) ((volatile uint8_t *)memory)[i] = i + 1;
}

// The `size` bytes at `to` count up from `first` by `step`, and the others are as reset left them.
static NOINLINE int holds(int to, int size, int first, int step) {
    for (int i = 0; i < ROOM; i++)
        if (memory[i] != (uint8_t)(i >= to && i < to + size ? first + (i - to) * step : i + 1)) return 0;
    reset();
    return 1;
}

#define DEFINE(size, align) \
    typedef uint8_t unit_##size##_##align __attribute__((aligned(align))); \
    static NOINLINE void check_##size##_##align(unit_##size##_##align *at) { \
        int to = START + align; \
        __builtin_memcpy(at, (unit_##size##_##align *)(at + FAR), size); \
        CHECK(holds(to, size, to + FAR + 1, 1)); \
        __builtin_memmove(at, (unit_##size##_##align *)(at + align), size); \
        CHECK(holds(to, size, to + align + 1, 1)); \
        __builtin_memmove(at, (unit_##size##_##align *)(at - align), size); \
        CHECK(holds(to, size, to - align + 1, 1)); \
        __builtin_memset(at, 0, size); \
        CHECK(holds(to, size, 0, 0)); \
        __builtin_memset(at, 0xa5, size); \
        CHECK(holds(to, size, 0xa5, 0)); \
        __builtin_memset(at, OPAQUE(0x1f3), size); \
        CHECK(holds(to, size, 0xf3, 0)); \
    }
ALL(DEFINE)

int main(void) {
    reset();
#define CALL(size, align) check_##size##_##align(OPAQUE(memory + START + align));
    ALL(CALL)
    for (int size = 0; size < 9; size++) {
        CHECK(memcpy(memory + 1, memory + FAR, OPAQUE(size)) == memory + 1 && holds(1, size, FAR + 1, 1));
        CHECK(memset(memory + 3, 9, OPAQUE(size)) == memory + 3 && holds(3, size, 9, 0));
    }
}
