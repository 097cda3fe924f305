// cpus: cortex-m55 cortex-a9-neon cortex-a53-big-neon
// configurations: O0 O2 Oz
// cflags: -g
// Vectors as arguments and results, in registers and beyond them, to and from GCC's code.
#include "check.h"

typedef int16_t Shorts __attribute__((vector_size(16)));
typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef uint32_t Words __attribute__((vector_size(16)));

PAIRED_FUNCTION(Shorts, mixed, (float scale, Shorts a, int word, Bytes b, Words c)) {
    return a * (int16_t)scale + (Shorts)b - (Shorts)(c ^ word);
}

PAIRED_FUNCTION(Words, spilled, (Words a, Words b, Bytes c, Shorts d, Words e, Bytes f)) {
    return a - b + (Words)(c ^ f) * e + (Words)d;
}

// Their lanes differ, yet both go to the stack, or to neighbouring registers.
typedef struct { Shorts shorts; Words words; } Unlike;
typedef float Floats2 __attribute__((vector_size(8)));
typedef int32_t Words2 __attribute__((vector_size(8)));
typedef struct { Words2 words; Floats2 floats; } Unlike2;

PAIRED_FUNCTION(Words, unsplit, (Words a, Words b, Words c, Unlike d)) {
    return a + b - c + (Words)d.shorts * d.words;
}

PAIRED_FUNCTION(Words, past_hole, (double a, Words b, Unlike2 c)) {
    return b * c.words[1] + (uint32_t)(a + c.floats[0]);
}

#ifndef PEER
static volatile Bytes bytes = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
static volatile Shorts shorts = {-1, 300, 5, -7000, 9, 11, 1300, 15};
static volatile Words words = {0x01020304, 0xfffefdfc, 77, 0x80000001};

#define SAME(name, ...) do { \
    __auto_type own = MINE(name)(__VA_ARGS__); \
    __auto_type theirs = THEIRS(name)(__VA_ARGS__); \
    CHECK(!memcmp(&own, &theirs, sizeof own) && own[1] == theirs[1]); \
} while (0)

int main(void) {
    SAME(mixed, 3, shorts, 0x1234, bytes, words);
    SAME(spilled, words, words + 5, bytes, shorts, words << 3, bytes * 7);
    SAME(unsplit, words, words + 5, words << 3, (Unlike){shorts, words});
    SAME(past_hole, 2.0, words, (Unlike2){{3, 4}, {5, 6}});
}
#endif
