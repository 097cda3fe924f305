// cpus: mips-big mips-pic
// Branches of every kind that have to pass more than 128 KiB, in both directions, with their slots.
#include "check.h"

#define FAR() asm volatile(".fill 33000, 4, 0")

static NOINLINE int forward(int a, int b, double x) {
    int result = a * 3;
    if (a != b) { FAR(); result += 1; }
    if (a > 0) { FAR(); result += 20; }
    if (x < 1.5) { FAR(); result += 300; } else { FAR(); result ^= 4096; }
    return result + b;
}

static NOINLINE int backward(int count) {
    int sum = 0;
#pragma nounroll
    do {
        FAR();
        sum += count;
    } while (--count);
    return sum;
}

int main(void) {
    for (int a = -1; a < 2; a++)
        for (int half = 1; half < 5; half += 3) {
            int expected = a * 3 + (a != 1) + 20 * (a > 0);
            expected = (half == 1 ? expected + 300 : expected ^ 4096) + 1;
            CHECK(forward(OPAQUE(a), OPAQUE(1), OPAQUE(half * 0.5)) == expected);
        }
    CHECK(backward(OPAQUE(4)) == 10);
    return 0;
}
