// A little of everything that code-generation options change: constants, tables, calls and frames.
#include "check.h"

static int hits[4];
static const char *const NAMES[] = {"zero", "one", "two"};
__thread int per_thread = 7;

static NOINLINE int pick(int which, int x) {
    switch (which) {
    case 0: return x + 0x12345678;
    case 1: return x ^ hits[1]++;
    case 2: return (int)(x * 1.7f);
    case 3: return strlen(NAMES[x % 3]);
    case 4: return (int)((double)x / 0.3);
    case 5: return (int)(0x1234567890ll / x);
    default: return pick(which - 6, x);
    }
}

static NOINLINE int with_array(int count) {
    char sized[count], fixed[700];
    memset(sized, 1, count);
    memcpy(fixed, sized, count);
    return OPAQUE(&fixed[0])[count - 1] + per_thread++;
}

// Offsets that some relocations cannot encode.
static char wide[40000];
static const char FIXED[40000] = {1};

static NOINLINE void check_far_offsets(void) {
    char *start = OPAQUE(&wide[0]);
    CHECK(OPAQUE(wide + 300) == start + 300 && OPAQUE(wide + 32767) == start + 32767);
    CHECK(OPAQUE((unsigned)FIXED - 32766) == (unsigned)OPAQUE(&FIXED[0]) - 32766);
}

int main(void) {
    static const int EXPECTED[] = {0x12345682, 10, 17, 3, 33, -771185240};
    int (*volatile indirect)(int, int) = pick;
    for (int which = 0; which < 6; which++) CHECK(pick(which, OPAQUE(10)) == EXPECTED[which]);
    CHECK(indirect(7, 10) == 11 && hits[1] == 2);
    CHECK(with_array(OPAQUE(100)) == 8 && with_array(OPAQUE(3)) == 9);
    check_far_offsets();
    return 0;
}
