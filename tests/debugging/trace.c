// What `trace.py` steps through. Frames of every kind, and variables that are spilled, copied, split
// in two, folded into addresses and merged. No variable holds an address that depends on the build.
#include <stdarg.h>
#include <stdint.h>

#define APART __attribute__((noinline))

volatile unsigned seed = 0x1234567, sink;
volatile int two = 2;

// Each call compares all the variables of all frames exactly.
APART void probe(void) { sink; }

static inline unsigned rotate(unsigned word, int by) {
    unsigned high = word << by, low = word >> (32 - by);
    return high | low;
}

APART unsigned pressure(unsigned a, unsigned b, int rounds) {
    unsigned c = seed ^ a, d = seed + b, e = seed * 3, f = seed - a, g = seed | 8, h = seed / 4;
    unsigned i = seed + 9, j = seed ^ 77, k = seed * a, l = seed - 5, m = seed << 2, n = ~seed;
    for (int round = 0; round < rounds; round++) {
        unsigned first = a;
        a = b + rotate(n, 5), b = c ^ m, c = d + l, d = e - k, e = f ^ j, f = g + i;
        probe();
        g = h + first, h = i ^ a, i = j + b, j = k - c, k = l ^ d, l = m + e, m = n - f, n = first;
    }
    probe();
    return a + b + c + d + e + f + g + h + i + j + k + l + m + n;
}

APART int64_t wide(int64_t total, signed char small, unsigned short half, int64_t stacked, _Bool flag) {
    int64_t product = total * small;
    uint64_t widened = half;
    probe();
    total = flag ? product + stacked : product - stacked;
    short cut = (short)total;
    probe();
    return total + cut + widened;
}

APART float blend(float x, float y, double gain) {
    float sum = x + y, difference = x - y;
    probe();
    float product = sum * difference;
    probe();
    return product + sum + (gain > 0);
}

struct pair { int first; short second; unsigned char third, fourth; };
struct block { int words[7]; };

APART int parts(struct pair pair, struct block block) {
    struct pair swapped = {pair.second, (short)pair.first, pair.fourth, pair.third};
    probe();
    swapped.first += block.words[two];
    probe();
    return swapped.first + swapped.second * swapped.third - swapped.fourth;
}

APART int exits_early(int code, int spare) {
    if (code < 3)
        return code * 7;
    int doubled = code * 2 + spare;
    probe();
    return doubled + 1;
}

APART int tails(int code, int base) {
    int result;
    if (code == 1) {
        result = base + 10;
        sink = 1;
        probe();
        sink = result;
    } else if (code == 2) {
        result = base * 3;
        seed;
        probe();
        sink = result;
    } else {
        result = base > code ? base : code;
    }
    return result;
}

APART int calls_last(int value) { return exits_early(value + 1, 5); }

APART int variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    int sum = 0;
    while (count--)
        sum += va_arg(list, int);
    va_end(list);
    probe();
    return sum;
}

APART void touch(volatile char *bytes) { bytes[0] = 1; }

APART int large(int kept) {
    char room[5000];
    touch(room);
    probe();
    return kept + room[0];
}

APART int aligned(int kept, int length) {
    _Alignas(64) volatile int lined = kept + 1;
    char room[length];
    touch(room);
    probe();
    return kept + lined + room[0];
}

const unsigned table[5] = {0x11223344, 0x55667788, 0x99aabbcc, 0xddeeff00, 7};

APART unsigned loops(int count, const volatile unsigned *words) {
    unsigned total = 0, odd = 0;
    for (int at = 0; at < count; at++) {
        unsigned word = words[at];
        unsigned whole = table[at];
        if (word & 8)
            odd = word >> 3;
        else
            total -= 2;
        total += odd + (whole >> 8 & 0xff);
        probe();
    }
    return total;
}

void run(void) {
    sink = pressure(seed, 99, two);
    sink = wide((int64_t)seed << 20, -two, 40000 + two, -(int64_t)seed, two > 1);
    sink = blend(two + 0.5f, two, two);
    sink = parts((struct pair){two, -7, 200, 9}, (struct block){{1, 2, 3, 4, 5, 6, two}});
    sink = exits_early(two, 1) + exits_early(two + 3, two);
    sink = tails(two - 1, 5) + tails(two, 6) + tails(two + 1, two);
    sink = calls_last(two + 6);
    sink = variadic(5, 1, two, 3, 4, 5);
    sink = large(two) + aligned(two + 9, two * 8);
    sink = loops(two + 2, table);
}

void (*volatile entry)(void) = run;

int main(void) {
    entry();
    return 0;
}
