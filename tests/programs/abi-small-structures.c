// cpus: mips-big mips-soft cortex-a53-big
// Structures that end within a word, among floats and wide integers, in registers and on the stack.
#include "check.h"

#define STRUCTURE(size)                                                                              \
    typedef struct { unsigned char bytes[size]; } Bytes##size;                                       \
    PAIRED_FUNCTION(Bytes##size, mix##size, (Bytes##size a, double x, Bytes##size b, long long y, float z)) {   \
        for (int index = 0; index < size; index++) a.bytes[index] += 2 * b.bytes[index] + x + y + z; \
        return a;                                                                                    \
    }                                                                                                \
    PAIRED_FUNCTION(int, last##size, (float x, Bytes##size a)) { return x + a.bytes[size - 1]; }                \
    static void check##size(void) {                                                                  \
        Bytes##size a, b;                                                                            \
        for (int index = 0; index < size; index++) a.bytes[index] = index + 1, b.bytes[index] = 9;   \
        Bytes##size mixed = THEIRS(mix##size)(a, 1.0, b, 2, 3.0f);                                   \
        for (int index = 0; index < size; index++) CHECK(mixed.bytes[index] == index + 25);          \
        CHECK(THEIRS(last##size)(2.0f, a) == size + 2);                                              \
    }

STRUCTURE(1) STRUCTURE(2) STRUCTURE(3) STRUCTURE(5) STRUCTURE(7) STRUCTURE(14) STRUCTURE(19) STRUCTURE(70)

PAIRED_FUNCTION(_Complex double, turn, (_Complex double a, _Complex float b)) {
    return __builtin_complex(__imag__ a + __real__ b, __real__ a + __imag__ b);
}

PAIRED_FUNCTION(void, run, (void)) {
    check1(), check2(), check3(), check5(), check7(), check14(), check19(), check70();
    CHECK(THEIRS(turn)(__builtin_complex(1.0, 2.0), __builtin_complex(10.0f, 20.0f)) == __builtin_complex(12.0, 21.0));
}

#ifdef PEER
#else
int main(void) {
    own_run(), peer_run();
    return 0;
}
#endif
