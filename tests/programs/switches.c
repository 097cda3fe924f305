// cpus: cortex-m0 cortex-m3 cortex-m4 cortex-a9 arm926 cortex-a53-big arm7tdmi-thumb cortex-m23 cortex-m33 mips-pic
// Dense, sparse, clustered and 64-bit switches, and sets of cases, choose as GCC's code does.
#include "check.h"

static volatile int trace;
#define CASE(value) case value: trace = __COUNTER__; return trace * 3 + __COUNTER__;
#define FOUR(first) CASE(first) CASE(first + 1) CASE(first + 2) CASE(first + 3)

PAIRED_FUNCTION(int, dense, (int x)) {
    switch (x) { FOUR(-5) FOUR(-1) FOUR(4) FOUR(9) }
    return -1;
}

PAIRED_FUNCTION(int, clustered, (uint32_t x)) {
    switch (x) { FOUR(0) FOUR(5) FOUR(250) FOUR(255) CASE(0x8000) FOUR(0x7ffffffeu) FOUR(0xfffffffcu) }
    return -1;
}

PAIRED_FUNCTION(int, sparse, (int x)) {
    switch (x) { CASE(INT32_MIN) CASE(-129) CASE(7) CASE(255) CASE(65536) CASE(1000000007) CASE(INT32_MAX) }
    return -1;
}

PAIRED_FUNCTION(int, wide, (int64_t x)) {
    switch (x) { FOUR(-2) FOUR(0xfffffffell) CASE(0x1ffffffff) CASE(INT64_MIN) CASE(INT64_MAX) }
    return -1;
}

PAIRED_FUNCTION(int, narrow, (int x)) {
    switch ((int8_t)(x + 1)) { FOUR(-128) FOUR(-2) FOUR(124) }
    return -1;
}

PAIRED_FUNCTION(int, sets, (int x)) {
    trace = 0;
    switch (x) {
    case 'a': case 'e': case 'i': case 'o': case 'u': trace += 1;
    case 'y': case 'w': trace += 2; break;
    case '0' ... '9': trace += 4; break;
    case ' ': case '\t': case '\n': case '\r': trace += 8; break;
    }
    return trace;
}

PAIRED_FUNCTION(int, exhaustive, (unsigned x)) {
    switch (x % 8) { FOUR(0) FOUR(4) }
    __builtin_unreachable();
}

#ifdef PEER
#else
int main(void) {
    for (size_t i = 0; i < COUNT(EDGES); i++)
        for (uint64_t x = EDGES[i] - 20; x != EDGES[i] + 70; x++) {
#define COMPARE(name) CHECK(MINE(name)(x) == THEIRS(name)(x));
            COMPARE(dense) COMPARE(clustered) COMPARE(sparse) COMPARE(wide)
            COMPARE(narrow) COMPARE(sets) COMPARE(exhaustive)
        }
}
#endif
